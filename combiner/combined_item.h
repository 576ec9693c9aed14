/* An expression over several sources, as the files of combiner/ share it. */
#pragma once

#include "combiner/combination.h"

struct combined_item {
	struct item item;
	struct combination *combination; /* NULL if it could not be split */
	struct combination_need need;
	GList among_items;

	/* combiner/delegation.h keeps these. */
	bool can_be_planned;
	unsigned changes;              /* since it last asked for a plan */
	struct delegation *delegation; /* NULL until it has been busy */
};

/* Combines the split's parts from now on, and is in doubt until they are vouched for. */
bool combined_item_restart(struct combined_item *item, struct combinations *all,
                           struct split *split, GError **error);
