/* The inside of a node: what a source and a repository share, and the hooks where they differ. */
#pragma once

#include "core/clients/subscriber.h"
#include "core/forwarding/send_queue.h"
#include "core/node.h"
#include "core/value/name_index.h"

struct item;

struct role {
	/* A role's items begin with a struct item, and its node with a struct node. */
	size_t item_size;
	nanos linger; /* between item_review_later() and review_item() */

	char *(*canonical_expression)(struct span expression, GError **error);
	bool (*init_item)(struct item *item, GError **error);
	/* Relaxes whatever is no longer needed, and frees the item if nothing is. */
	void (*review_item)(struct item *item);
	/* Frees the role's part of the item, and tells nobody. */
	void (*clear_item)(struct item *item);

	/* Demand, which may be tighter than any so far. These two may be NULL. */
	void (*subscription_added)(struct item *item, const struct tolerance *tolerance);
	void (*feed_asked)(struct item *item, fixed radius, uint64_t floor);

	/* Between these, watch_match() is to get every item that the pattern matches. */
	void (*start_watch)(struct node *node, struct watch *watch);
	void (*stop_watch)(struct node *node, struct watch *watch);

	/* Returns false if the message has no business on that link. */
	bool (*receive)(struct link *link, const struct message *message);
	/* A link that had a `peer` has failed, and is gone. */
	void (*peer_lost)(void *peer, const char *cause);

	/* `stalled` says that the node was kept from running for longer than a heartbeat. */
	void (*time_passed)(struct node *node, bool stalled);
	void (*heartbeat)(struct node *node);
	void (*overloaded)(struct node *node, nanos lag);
	nanos (*deadline)(const struct node *node);
	void (*run_timers)(struct node *node);

	/* Frees what refers to items and links, while they are still there. */
	void (*clear)(struct node *node);
};

struct node {
	const struct role *role;
	struct node_host host;
	struct node_options options;
	struct node_stats stats;
	nanos now;
	nanos since_1970;
	nanos stale_after;

	/* As the source has them. A repository's identity is MEMBER_NONE until it is welcomed. */
	member_id identity;
	uint64_t epoch;
	enum tagging tagging;
	nanos overlay_stale_after;
	bool is_ready;

	struct name_index *items;
	TAILQ_HEAD(, item) to_review;

	GHashTable *channels[CHANNEL_PATTERN + 1];
	struct subscription_list doubted;
	nanos doubt_deadline;
	struct delivery delivery; /* the latest, which the next subscriber may share */
	fixed delivery_radius;
	struct interval delivery_tolerated;

	TAILQ_HEAD(, link) links;
	nanos heartbeat_at;
	TAILQ_HEAD(, dependent) parked; /* those beyond the degree, which wait for a place */
	struct send_queue queue;        /* under a send cost, all dependents wait in one */
	struct send_queue top_ups;      /* what may go when that is empty, though nothing is owed */
	nanos sender_free_at;
	nanos overload_reported_at;
	uint64_t next_ticket;
	size_t snapshots; /* in all outboxes */
};

void node_init(struct node *node, const struct role *role, const struct node_options *options,
               const struct node_host *host);

/* Adopts the source's --stale-after, which sets the pace of heartbeats. */
void node_follow_stale_after(struct node *node, nanos stale_after);

void node_log(const struct node *node, const char *format, ...) G_GNUC_PRINTF(2, 3);

/*
 * Failures are timed in eighths of --stale-after. A heartbeat goes in each, a link that is silent
 * for five is given up, and one that lags by six is doubted. What is left of the eight is for a
 * repair to finish, or for the doubt to reach everyone downstream.
 */
static inline nanos node_heartbeat_interval(const struct node *node)
{
	return MIN(node->stale_after, node->overlay_stale_after) / 8;
}

static inline nanos node_silence_limit(const struct node *node)
{
	return node->overlay_stale_after / 8 * 5;
}

static inline nanos node_lag_limit(const struct node *node)
{
	return node_heartbeat_interval(node) * 6;
}
