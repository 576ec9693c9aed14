/* The membership that has a node's combined items: the expressions that read several sources. */
#pragma once

#include "combiner/delegation.h"

struct combiner {
	struct membership membership;
	struct combinations combinations;
	struct delegations delegations;
	GQueue items;
	GList *next_to_split; /* while the owners have changed, and the job goes through the items
	                       */
	struct job splitting;
};

/* The node frees it. */
struct combiner *combiner_new(struct node *node, const struct owners *owners);

/* The membership of a canonical expression: its one owner's, this one, or NULL for a constant. */
struct membership *combiner_route(struct combiner *combiner, struct span expression);

/* Splits each expression afresh, in slices. One that has the same parts goes on as it was. */
void combiner_follow_owners(struct combiner *combiner);

/* What keeps one of its items, or NULL if that could not be split. */
struct combination *combiner_combination(const struct item *item);
