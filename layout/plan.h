/* Turns a draft into assignments, in as many rounds as it takes to form no cycle on the way. */
#pragma once

#include "layout/draft.h"

/* Replaces the item's plan, and makes the first round of moves. */
void plan_adopt(struct layout *layout, struct layout_item *item, const struct draft *draft);

/* Makes the next round, if the item has a plan and the last round has settled. */
void plan_advance(struct layout *layout, struct layout_item *item);
