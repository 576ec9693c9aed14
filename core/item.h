/* What a node knows of one item, and the fan-out to all who follow it there. */
#pragma once

#include "core/clients/audience.h"
#include "core/role.h"

struct item {
	struct span name; /* ends in a NUL */
	struct node *node;

	struct reading reading;
	uint32_t version;         /* changes when the number does */
	fixed bound;              /* the source's value is within this of the reading's */
	nanos unbounded_since;    /* while the bound is UNBOUNDED */
	nanos tightened_at;       /* when the bound last fell */
	nanos lateness;           /* while a reading is spread: how long it has waited upstream */
	struct interval possible; /* follows from the reading and the bound */

	struct audience audience;
	GPtrArray *feeds; /* NULL while there are none */
	unsigned waiting; /* subscriptions and feeds that are due, and not yet written */
	unsigned channels;

	nanos review_at; /* 0 if no review is planned */
	TAILQ_ENTRY(item) to_review;
};

static inline struct item *item_find(const struct node *node, struct span name)
{
	return name_index_find(node->items, name);
}

/* Finds or makes it. A new item is freed at its first review, unless it has come into use. */
struct item *item_obtain(struct node *node, struct span name, GError **error);
void item_destroy(struct item *item);
void item_destroy_all(struct node *node);

/* Every item, in an array that the caller frees, for walks that may add or free some. */
GPtrArray *item_list_all(const struct node *node);

static inline unsigned item_feed_count(const struct item *item)
{
	return item->feeds ? item->feeds->len : 0;
}

static inline unsigned item_follower_count(const struct item *item)
{
	return item->audience.count + item_feed_count(item);
}

static inline bool item_is_in_demand(const struct item *item)
{
	return item->channels > 0 || item_follower_count(item) > 0;
}

/* These three only record. item_spread() then tells the followers. */
void item_set_reading(struct item *item, const struct value *value, uint64_t sequence, nanos time);
void item_set_bound(struct item *item, fixed bound);
/* The earliest `since` stands, until the item has a bound again. */
void item_set_unbounded(struct item *item, nanos since);

/* Serves everyone who is no longer safe. `tag` is as in struct message, or 0. */
void item_spread(struct item *item, fixed tag);
/* The same, when an update has brought a new reading, which the statistics count. */
void item_spread_update(struct item *item, fixed tag);

/* Demand may have fallen. Relaxing waits, so that clients who come and go cost no messages. */
void item_review_later(struct item *item);
nanos item_review_deadline(const struct node *node);
void item_run_reviews(struct node *node);
