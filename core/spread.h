/* Tells an item's dependents and clients what they now need to hear. */
#pragma once

#include "core/state/item.h"

/* Serves each dependent and client whose copy may now be outside its tolerance. */
void item_spread(struct item *item);
/* The same, when an update has brought a new reading, which the statistics count. */
void item_spread_update(struct item *item);

/* Meters a sample of how wrong the node's value has been, and passes it on to the dependents. */
void item_spread_error_sample(struct item *item, const struct error_sample *sample);
