/* Finding a provider at once, for a new need or for a placement that has lost its own. */
#pragma once

#include "layout/state.h"

/* If no provider is possible yet, the placement is stranded until route_retry() finds one. */
void route_placement(struct layout *layout, struct placement *placement);

/* Routes every item that `dependent` gets from `provider` another way. */
void route_around(struct layout *layout, struct layout_member *provider,
                  struct layout_member *dependent);

/* Sends items back to the backbone wherever a link of their own leaves a provider no room. */
void route_make_room(struct layout *layout);

/* Has route_retry() called soon if anything waits, since there may be room for it now. */
void route_retry_soon(struct layout *layout);
void route_retry(struct layout *layout);
