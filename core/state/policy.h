/*
 * The forwarding policy: the places where a published algorithm departs from what nearcast does by
 * default. A hook that is NULL changes nothing, so the default policy is all zeros.
 * core/experiments/ has the algorithms, one to a file.
 */
#pragma once

#include "core/protocol/message.h"

struct dependent;
struct feed;
struct item;
struct node;

/* For an algorithm that owes a dependent particular past messages, and not just the latest. */
struct spool {
	/* Returns true if it takes care of what the feed is owed, as that or an earlier debt waits.
	 */
	bool (*take)(struct feed *feed);
	/* Sends the oldest that it keeps, and queues the feed for the next. True if that was a
	 * value. */
	bool (*send)(struct feed *feed);
	void (*discard)(struct feed *feed);
};

/* A repository's dealings with the provider of one item. */
struct supply_status {
	uint64_t first_request; /* changes with the provider */
	uint64_t request;
	fixed asked;
	bool is_confirmed;
};

struct policy {
	/* Takes the place of the rule for when a dependent needs the node's value. */
	bool (*needs_value)(const struct feed *feed);
	/* Takes the place of the order by worth, and so of holding back. The lowest goes first. */
	nanos (*rank)(const struct feed *feed);
	const struct spool *spool;
	/* Called after the node has sent what it can. */
	void (*shed)(struct node *node);
	bool ignores_overload;
	bool without_top_ups;
	bool hurries_requests; /* a repository's never wait for room, unless the link is broken */

	/* At the source: the tag for an item's new value, if the item has a policy_state. */
	fixed (*tag)(struct item *item);
	void (*take_resync)(struct dependent *dependent, struct item *item,
	                    const struct resync *resync);
	void (*forget_dependent)(struct dependent *dependent);
	/* News of the item was lost when a link broke. */
	void (*news_lost)(struct item *item);

	/* At a repository: it is about to ask for the item at this radius, or UNBOUNDED to stop. */
	void (*asking)(struct item *item, fixed radius);
	/* It has adopted what its provider said, which may have been a value with no tag. */
	void (*adopted)(struct item *item, const struct supply_status *supply, bool is_untagged);
};
