/* The membership that has a node's combined items: the expressions that read several sources. */
#pragma once

#include "combiner/delegation.h"
#include "combiner/import.h"

struct combiner {
	struct membership membership;
	struct combinations combinations;
	struct delegations delegations;
	GQueue items;
	GPtrArray *imports;
	nanos ran_at;

	/* After a change of owners, this job goes through the imports and then the items. */
	struct job splitting;
	guint next_import;
	GList *next_to_split;
};

/* The node owns the combiner, and frees it. */
struct combiner *combiner_new(struct node *node, const struct owners *owners);

/* The membership of a canonical expression: its one owner's, this one, or NULL for a constant. */
struct membership *combiner_route(struct combiner *combiner, struct span expression);

/* Call this for each definition that the node's source has made. */
void combiner_define(struct node *node, const struct definition *definition);

/* Splits each expression afresh, in slices. One that has the same parts goes on as it was. */
void combiner_follow_owners(struct combiner *combiner);

/* The combination of one of the combiner's items, or NULL if the item could not be split. */
struct combination *combiner_combination(const struct item *item);
