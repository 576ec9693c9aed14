/* Passes a pattern's matches on to its subscribers, as items appear, move and are deleted. */
#pragma once

#include "core/clients/watch.h"

/*
 * Whether the watch wants a match. `is_first` says that the item was there before the search began.
 * If the node has no room, the watch is given up.
 */
bool watch_admits_match(struct watch *watch, struct span name, bool is_first);
/* Subscribes each of the watch's clients to the item, unless it is a match already. */
void watch_match(struct watch *watch, struct item *item, bool is_first);

/*
 * A pattern that lacked an item would mislead its clients, so they are evicted. The pattern is then
 * refused for a few seconds, so that a client that connects again hears why.
 */
void watch_give_up(struct watch *watch, const GError *cause);

/* Moves one of a watch's subscriptions, and the match with it. See core/clients/move.h. */
void watch_move(struct subscription *subscription, struct item *successor);

/* Call as an item is tidied. If it has been deleted, its matches end once their clients know. */
void watches_tidy(struct item *item);
