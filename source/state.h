/* What the files of source/ share. */
#pragma once

#include "common/heap.h"
#include "core/link/link.h"
#include "core/state/item.h"
#include "source/journal/entry.h"
#include "source/source.h"

struct source {
	struct membership membership;
	struct node *node;
	uint64_t sequence; /* the latest, of any item */
	struct layout *layout;
	struct directory *directory;
	struct queries *queries;
	GPtrArray *defined_names;
	struct expiry *expiry;
	struct holds *holds;
	struct deletions *deletions;
	nanos started_at;        /* since 1970 */
	uint64_t history;        /* see source_history() */
	struct journal *journal; /* NULL without a store */

	GPtrArray *members; /* in the order that they came, from the source itself */
	GHashTable *members_by_id;
	GPtrArray *absent; /* those members whose links are broken, in the order that they broke */
	member_id last_id;
	unsigned first_probes;
	GRand *random;
};

/* A source may have millions of these, so the small members are kept together. */
struct source_item {
	struct item item;
	struct layout_item *planned; /* while any repository holds or needs it */
	struct query_input *input;   /* if expressions read it */
	struct query *query;         /* if it is an expression */

	/* Kept by source/published.h. The times are since 1970. */
	nanos published_at; /* when it was last published, repeats included */
	nanos own_time;     /* the latest that a publisher gave, or 0 */
	uint32_t place;     /* in the directory */
	bool is_published;
	bool is_held;    /* its value is good only for as long as its publisher lives */
	bool has_lapsed; /* it is NaN, but was not published so */

	bool is_defined; /* it is a name for an expression */

	/* Kept by source/hold.h. */
	struct holder *holder;
	LIST_ENTRY(source_item) among_held;
	nanos streams_at; /* a publish by its holder after this makes it streamed; then NEVER */
	bool is_stream_remembered;
	bool was_interrupted;

	/* Kept by source/expiry.h. */
	bool awaits_forgetting;
	uint16_t expiry_rule;
	uint16_t forget_rule;
	nanos due_at;
	struct heap_entry timer;

	struct journal_entry entry;
};

static inline struct source *source_of(const struct membership *membership)
{
	return (struct source *)membership;
}

static inline struct source_item *source_item_find(const struct source *source, struct span name)
{
	return (struct source_item *)item_find(&source->membership, name);
}

static inline struct source_item *source_item_obtain(struct source *source, struct span name,
                                                     GError **error)
{
	return (struct source_item *)item_obtain(&source->membership, name, error);
}

/* Stamps and spreads the value, if it is a change. Readers get `time` with it. */
void source_set_value(struct source_item *item, const struct value *value, nanos time);
