/* Moves clients to another membership's item of the same name, when the name changes owner. */
#pragma once

#include "core/state/item.h"

/* Parts of combined expressions are no clients, as they ask one membership on purpose. */
bool item_has_clients(const struct item *item);

/* Each client keeps what it holds, and is then served by the rule as if nothing had happened. */
void item_move_clients(struct item *item, struct item *successor);

/* A channel that had no subscription then, as during a long SUBSCRIBE, moves before its first. */
void channel_follow_move(struct channel *channel);
