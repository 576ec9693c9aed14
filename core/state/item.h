/* What a node knows of one item, and who follows it there. */
#pragma once

#include "core/state/node_state.h"

/* An item's subscriptions, as core/clients/audience.h keeps them. All zeros is empty. */
struct audience {
	struct subscription **subscriptions;
	struct interval *calm;      /* the tree: node n has children 2n and 2n + 1 */
	struct audience_scan *scan; /* while a check runs in slices; else NULL */
	uint32_t count;
	uint32_t capacity;
};

struct item {
	struct span name; /* ends in a NUL */
	struct node *node;
	struct membership *membership;

	struct reading reading;
	uint32_t version;         /* changes when the number does */
	uint32_t meter_index;     /* its place among the items that have subscriptions */
	fixed bound;              /* the source's value is within this of the reading's */
	nanos unbounded_since;    /* while the bound is UNBOUNDED */
	nanos tightened_at;       /* when the bound last fell */
	struct interval possible; /* follows from the reading and the bound */

	/* The lag and the tag of the update that is being spread; 0 at other times. */
	nanos lag;
	fixed tag;

	struct audience audience;
	struct feed *feeds; /* the oldest, which leads to the others; or NULL */
	unsigned waiting;   /* subscriptions and feeds that are due, and not yet written */
	unsigned channels;
	unsigned matches; /* counts the watches that it matches, and their subscriptions */
	unsigned feed_count : 29;
	bool is_observed : 1;     /* some of its subscriptions are observers' */
	bool withholds_doubt : 1; /* from dependents, as heartbeats tell them of it */
	bool has_moved : 1;       /* its clients have been moved to another membership's item */
	struct replay *replay;    /* NULL unless it is a stream of samples */
	void *tagging_state;      /* one allocation, which the item frees; or NULL */

	nanos tidy_at; /* 0 unless it is to be tidied */
	TAILQ_ENTRY(item) to_tidy;
};

struct item *item_find(const struct membership *membership, struct span name);

/* Finds or makes the item. A new one is freed when it is first tidied, unless it is then in use. */
struct item *item_obtain(struct membership *membership, struct span name, GError **error);
void item_destroy(struct item *item);
void item_destroy_all(struct membership *membership);

/*
 * The steps of item_obtain() and item_destroy(), for a kind that has make_item(). item_admit()
 * checks the name and the node's limit, and counts the item. The other two neither check nor count.
 */
bool item_admit(struct node *node, struct span name, GError **error);
struct item *item_allocate(struct membership *membership, struct span name);
void item_deallocate(struct item *item);

/* All zeros is the start. */
struct item_walk {
	const struct membership *membership;
	struct table_walk table;
};

/* A step of node_visit_some(), in one membership. */
bool item_visit_some(const struct membership *membership, struct table_walk *walk,
                     item_visitor *visit, void *context);

static inline unsigned item_feed_count(const struct item *item)
{
	return item->feed_count;
}

static inline unsigned item_follower_count(const struct item *item)
{
	return item->audience.count + item_feed_count(item);
}

static inline bool item_is_in_demand(const struct item *item)
{
	return item->channels > 0 || item->matches > 0 || item_follower_count(item) > 0;
}

/*
 * The loss of a provider reaches its items in slices, so an item may not show it yet. Call this
 * before an item is shown to a client, unless the cause is news of that item.
 */
static inline void item_refresh(struct item *item)
{
	if (item->membership->kind->refresh_item)
		item->membership->kind->refresh_item(item);
}

/* These three only record the change. Call item_spread() to tell the followers. */
void item_set_reading(struct item *item, const struct value *value, uint64_t sequence, nanos time);
void item_set_bound(struct item *item, fixed bound);
/* The earliest `since` stands, until the item has a bound again. */
void item_set_unbounded(struct item *item, nanos since);

/* Demand may have fallen. Relaxing waits, so that clients who come and go cost no messages. */
void item_tidy_later(struct item *item);
nanos item_tidy_deadline(const struct membership *membership);
/* The next item to tidy, if one is due; it is taken off the list. */
struct item *item_take_untidy(struct membership *membership);
