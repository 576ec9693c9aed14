/*
 * A provider's heartbeat tells a dependent that all it was owed until then has been sent, but for
 * the feeds that were doubted one by one. So one late item costs the others nothing.
 */
#pragma once

#include "core/forwarding/feed.h"

/* How often a link with that round trip needs one, for a dependent with that --stale-after. */
nanos heartbeat_interval(nanos stale_after, nanos round_trip);
/* The heartbeats and answers that a quiet trunk carries in a second, for its dependents. */
double heartbeat_traffic(const struct trunk *trunk, nanos round_trip);

/* Sends those that are due. */
void heartbeats_run(struct node *node);
nanos heartbeats_deadline(const struct node *node);

/*
 * Some of the overlay's items have been in doubt since then, and their dependents have not been
 * told item by item; or NEVER. Heartbeats count that as a lag, and the next go at once.
 */
void heartbeats_set_untold_doubt(struct membership *membership, nanos since);
