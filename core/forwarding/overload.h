/*
 * What a node does when updates come faster than it can send them: it tells the layout, which
 * hands its dependents to others, and meanwhile holds back the updates that matter least.
 */
#pragma once

#include "core/forwarding/feed.h"

/* A longer wait than this is an overload, and no ordinary burst. */
static inline nanos overload_limit(const struct node *node)
{
	return node->stale_after / 4;
}

/* Whether the feed may wait for longer than --stale-after, and is then doubted by itself. */
bool overload_may_shed(const struct feed *feed);

/* The longest that a feed can be passed over for others that are worth more, in nanoseconds. */
double overload_longest_delay(const struct feed *feed);

/* Whether updates wait for the node's own uplink, and not for a dependent or the way to it. */
bool overload_is_own(const struct node *node);

/* An update has gone out after waiting so long. A long wait counts as shedding. */
void overload_note_wait(const struct feed *feed, nanos waited);

/* Tells the layout that the node lacks capacity and lags so much, unless it has just done so. */
void overload_report(struct membership *membership, nanos lag);
