/* What the files of source/ share. */
#pragma once

#include "core/link/link.h"
#include "core/state/item.h"
#include "source/source.h"

struct source {
	struct node node;
	uint64_t sequence; /* the latest, of any item */
	struct layout *layout;
	struct directory *directory;
	struct queries *queries;
	GPtrArray *expiry_rules;

	GPtrArray *members; /* in the order that they came, from the source itself */
	GHashTable *members_by_id;
	member_id last_id;
	unsigned first_probes;
	GRand *random;
};

struct source_item {
	struct item item;
	bool is_published;
	struct layout_item *planned; /* while any repository holds or needs it */

	struct query *query;       /* if it is an expression */
	bool is_defined;           /* if it is a name for one */
	struct query_input *input; /* if expressions read it */

	struct expiry_rule *expiry_rule; /* or NULL */
	nanos expires_at;                /* 0 while it is not in its rule's list */
	TAILQ_ENTRY(source_item) expiring;
};

static inline struct source *source_of(const struct node *node)
{
	return (struct source *)node;
}

static inline struct source_item *source_item_find(const struct source *source, struct span name)
{
	return (struct source_item *)item_find(&source->node, name);
}

static inline struct source_item *source_item_obtain(struct source *source, struct span name,
                                                     GError **error)
{
	return (struct source_item *)item_obtain(&source->node, name, error);
}

/* Stamps and spreads the value, if it is a change. */
void source_set_value(struct source_item *item, const struct value *value);
