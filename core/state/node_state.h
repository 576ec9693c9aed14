/* The inside of a node, which the parts of core/ and both kinds of node share. */
#pragma once

#include "core/state/host.h"
#include "core/state/membership.h"
#include "core/state/node_kind.h"
#include "core/state/options.h"
#include "core/value/name_index.h"

#include <sys/queue.h>

struct node {
	const struct node_kind *kind;
	struct node_host host;
	struct node_options options;
	struct node_stats stats;
	nanos now;
	nanos since_1970;
	nanos stale_after;
	nanos heartbeat_at;
	nanos overload_reported_at;

	struct membership membership;
	struct name_index *items;
	TAILQ_HEAD(, item) to_tidy;
	TAILQ_HEAD(, link) links;
	struct clients *clients;
	struct sender *sender;
};

void node_log(const struct node *node, const char *format, ...) G_GNUC_PRINTF(2, 3);

/*
 * Failures are timed in eighths of --stale-after. A heartbeat goes in each, a link that is silent
 * for five is given up, and one that lags by six is doubted. What is left of the eight is for a
 * repair to finish, or for the doubt to reach everyone downstream.
 */
static inline nanos node_heartbeat_interval(const struct node *node)
{
	return MIN(node->stale_after, node->membership.stale_after) / 8;
}

static inline nanos node_silence_limit(const struct node *node)
{
	return node->membership.stale_after / 8 * 5;
}

static inline nanos node_lag_limit(const struct node *node)
{
	return node_heartbeat_interval(node) * 6;
}
