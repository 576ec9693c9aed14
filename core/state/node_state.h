/* What a process has once, however many overlays it takes part in. */
#pragma once

#include "core/state/events.h"
#include "core/state/host.h"
#include "core/state/membership.h"
#include "core/state/node_service.h"
#include "core/state/options.h"
#include "core/state/rates.h"
#include "core/state/work.h"
#include "core/value/quota.h"

#include <sys/queue.h>

/* Decides which membership serves each name. In a node with no router, the first serves all. */
struct router {
	/* See node_route(). */
	struct membership *(*route)(const struct router *router, struct span name, GError **error);
	/* The one membership that has all that the pattern could match, or NULL. */
	struct membership *(*route_pattern)(const struct router *router, struct span pattern);
	/* Adds to `owners` each membership that could have a match. */
	void (*owners_of_pattern)(const struct router *router, struct span pattern,
	                          GPtrArray *owners);
	char *(*canonical_expression)(struct span expression, GError **error);
	bool (*appraise_expression)(struct span expression, const struct scope *scope,
	                            struct quota *cost, GError **error);
	bool (*knows_owners)(const struct router *router);
	bool (*is_ready)(const struct router *router);
};

struct node {
	struct node_host host;
	struct node_options options;
	char *name; /* by which it greets others; NULL until it has one */
	struct node_stats stats;
	struct load_snapshots snapshots;
	GQueue events; /* as core/state/events.h keeps them */
	struct work work;
	nanos now;
	nanos since_1970;
	nanos stale_after;
	nanos tick_at;
	bool is_short_of_memory; /* when memory was last measured */
	struct policy policy;    /* the parts that no overlay decides */

	TAILQ_HEAD(membership_list, membership) memberships;
	const struct router *router; /* or NULL */
	struct membership *combiner; /* the one for expressions over several sources; or NULL */
	TAILQ_HEAD(, trunk) trunks;
	TAILQ_HEAD(, link) links;
	struct clients *clients;
	struct meter *meter;
	struct sender *sender;
	struct uplink *uplink;
	struct node_service *publishing; /* or NULL */
};

/* The membership that serves a name or a canonical expression; or NULL, with the error. */
struct membership *node_route(const struct node *node, struct span name, GError **error);

void node_log(const struct node *node, const char *format, ...) G_GNUC_PRINTF(2, 3);

/*
 * Failures are timed in eighths of --stale-after. A node checks its links every eighth, and a
 * heartbeat comes every two. A link that is silent for five is given up, and one that lags by six
 * is doubted. The rest of the time is for a repair to finish, or for the doubt to reach everyone
 * downstream.
 */
static inline nanos node_tick_interval(const struct node *node)
{
	return node->stale_after / 8 + 1;
}

static inline nanos silence_limit(nanos stale_after)
{
	return stale_after / 8 * 5;
}

static inline nanos lag_limit(nanos stale_after)
{
	return stale_after / 8 * 6;
}

/* The least time between a repository's reports of its load, which go with heartbeats. */
static inline nanos load_report_spacing(nanos stale_after)
{
	return stale_after / 8 * 3;
}

/* The longest --stale-after that another node may name. */
#define LONGEST_STALE_AFTER (NEVER / 16)
