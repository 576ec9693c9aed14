/*
 * An item at its source. A source may have millions of items that nothing follows, so those are
 * kept small: they have no struct item, and the value is packed as a count and its decimal places.
 * The struct item is made when something follows the item, holds the reading meanwhile, and is
 * freed when it is tidied.
 */
#pragma once

#include "core/state/item.h"
#include "source/journal/entry.h"

struct source;

/* An item that core/ knows, because something follows it or its value cannot be packed. */
struct followed_item {
	struct item item;
	struct source_item *owner;
	struct layout_item *planned; /* while any repository holds or needs it */
	struct query_input *input;   /* if expressions read it */
	struct query *query;         /* if it is an expression */
};

/* The fields before entry.changed_at are those that an ordinary publish need not load. */
struct source_item {
	LIST_ENTRY(source_item) among_held; /* by its holder */
	struct journal_entry entry;

	struct source *source;
	union {
		struct followed_item *followed; /* if is_followed */
		struct {
			int64_t count;
			uint64_t sequence;
			nanos time;
		} packed;
	};

	/* Kept by source/published.h. The times are since 1970. */
	nanos published_at; /* when it was last published, repeats included */
	nanos own_time;     /* the latest that a publisher gave, or 0 */

	/* Kept by source/hold.h. */
	struct holder *holder;
	/* A publish by its holder after this time makes the item streamed. It is then NEVER. */
	nanos streams_at;

	struct item_expiry *expiry; /* NULL unless a rule of source/expiry.h applies */

	uint8_t packed_kind;
	uint8_t packed_places;
	bool is_followed : 1;
	bool is_untidy : 1;
	bool is_defined : 1; /* it is a name for an expression */
	bool is_published : 1;
	bool is_listed : 1;  /* in the directory */
	bool is_held : 1;    /* its value is good only for as long as its publisher lives */
	bool has_lapsed : 1; /* it is NaN, but was not published so */
	bool is_undated : 1; /* a restart has lost its value, and `published_at` may be too early */
	bool is_stream_remembered : 1;
	bool was_interrupted : 1;
	bool is_steady_topic : 1; /* kept by net/mqtt/reading.h */

	uint16_t name_length;
	char name[]; /* ends in a NUL */
};

static inline struct span source_item_name(const struct source_item *item)
{
	return (struct span){item->name, item->name_length};
}

static inline bool source_item_is_known(const struct source_item *item)
{
	return item->is_published || item->is_defined;
}

static inline struct followed_item *followed_item_of(const struct item *item)
{
	return (struct followed_item *)item;
}

static inline struct source_item *source_item_of(const struct item *item)
{
	return followed_item_of(item)->owner;
}

/* NULL unless something has followed it since it was last tidied. */
static inline struct followed_item *source_item_followed(const struct source_item *item)
{
	return item->is_followed ? item->followed : NULL;
}

static inline struct query_input *source_item_input(const struct source_item *item)
{
	return item->is_followed ? item->followed->input : NULL;
}

/* NEVER if it is not published, or nobody knows when it last was. */
static inline nanos source_item_published_at(const struct source_item *item)
{
	return item->is_published && !item->is_undated ? item->published_at : NEVER;
}

static inline unsigned source_item_follower_count(const struct source_item *item)
{
	return item->is_followed ? item_follower_count(&item->followed->item) : 0;
}

static inline enum value_kind source_item_kind(const struct source_item *item)
{
	return item->is_followed ? item->followed->item.reading.value.kind : item->packed_kind;
}

struct reading source_item_reading(const struct source_item *item);

/* As value_same() with the item's value. */
bool source_item_has_value(const struct source_item *item, const struct value *value);

struct source_item *source_item_find(const struct source *source, struct span name);

/* Finds or makes the item. A new one is soon freed, unless it has come into use by then. */
struct source_item *source_item_obtain(struct source *source, struct span name, GError **error);

/* Finds or makes the item's struct item. */
struct item *source_item_follow(struct source_item *item);

/* If the value is a change, gives it a sequence and `time`, spreads it, and returns true. */
bool source_set_value(struct source_item *item, const struct value *value, nanos time);

/* Changes the sequence and the time of the item's value, and tells nobody. */
void source_item_restamp(struct source_item *item, uint64_t sequence, nanos time);

/* Nothing follows the item any longer. Frees its struct item, if the value can be packed. */
void source_item_unfollow(struct source_item *item);

/* The item may have fallen out of use, and if so is freed at the end of the turn or soon after. */
void source_item_tidy_later(struct source_item *item);

/* The `visit_some` hook of struct membership_kind: see item_visit_some(). */
bool source_visit_some(const struct membership *membership, struct table_walk *walk,
                       item_visitor *visit, void *context);

/* Frees every source_item. The node frees their struct items. */
void source_free_items(struct source *source);
