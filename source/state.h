/* What the files of source/ share. */
#pragma once

#include "common/heap.h"
#include "core/link/link.h"
#include "source/item.h"
#include "source/source.h"

struct source {
	struct membership membership;
	struct node *node;
	char *name;
	uint64_t sequence;  /* the latest, of any item */
	struct table items; /* all of them; the membership has only those that are followed */
	GPtrArray *untidy;  /* or NULL */
	struct job tidying;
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

	/* Kept by source/ownership.h. */
	bool may_have_lost_items;
	struct job dropping;
	struct table_walk drop_walk;
	size_t dropped;

	GPtrArray *members; /* in the order that they came, from the source itself */
	GHashTable *members_by_id;
	GPtrArray *absent; /* those members whose links are broken, in the order that they broke */
	struct planning *planning;
	member_id last_id;
	unsigned first_probes;
	GRand *random;
};

static inline struct source *source_of(const struct membership *membership)
{
	return (struct source *)membership;
}
