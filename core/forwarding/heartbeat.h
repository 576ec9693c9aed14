/*
 * A provider's heartbeat tells a dependent that all it was owed until then has been sent, but for
 * the feeds that were doubted one by one. So one late item costs the others nothing.
 */
#pragma once

#include "core/forwarding/feed.h"

/* The time between heartbeats on a link with that round trip and that --stale-after. */
nanos heartbeat_interval(nanos stale_after, nanos round_trip);
/* The heartbeats and answers that a quiet trunk carries in a second, for its dependents. */
double heartbeat_traffic(const struct trunk *trunk, nanos round_trip);

/* Sends the heartbeats that are due. */
void heartbeats_run(struct node *node);
nanos heartbeats_deadline(const struct node *node);

/*
 * Some of the overlay's items have been in doubt from `since`, and dependents have not been told
 * item by item. Heartbeats then report that as a lag, and the next ones go at once. NEVER ends
 * this.
 */
void heartbeats_set_untold_doubt(struct membership *membership, nanos since);
