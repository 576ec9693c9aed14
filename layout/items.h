/*
 * The layout by items. A new need is met along the backbone at once, and a later review may find it
 * a better provider.
 */
#pragma once

#include "layout/state.h"

/* Chooses the backbone parent through which a single update would reach the member soonest. */
struct layout_member *items_choose_parent(struct layout *layout, struct layout_member *member);

/*
 * Searches for a better tree, starts the moves to it, and renews the terms. The item's earlier
 * moves must have settled. Returns the number of changes that it tried.
 */
unsigned items_improve(struct layout *layout, struct layout_item *item);
