/* Moves clients to another membership's item of the same name, when the name changes owner. */
#pragma once

#include "core/state/item.h"

/* The parts of a combined expression do not count, as they ask one membership on purpose. */
bool item_has_clients(const struct item *item);

/* Each client keeps its copy, and is then served by the rule as if nothing had happened. */
void item_move_clients(struct item *item, struct item *successor);

/*
 * Moves a channel that was left behind because it had no subscription yet, as in a long SUBSCRIBE.
 */
void channel_follow_move(struct channel *channel);
