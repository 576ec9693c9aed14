/*
 * The optimiser chooses which parts of an expression are combined first, and where, for the least
 * network usage. Like the layout it only plans: a poor plan costs traffic, never correctness.
 */
#pragma once

#include "query/optimiser/query_plan.h"

enum search_order {
	/* Shares the query out among the top cluster's children, each of which does the same. */
	SEARCH_TOP_DOWN,
	/* Starts in the reader's cluster. Each cluster above adds the parts of its own sources. */
	SEARCH_BOTTOM_UP,
	/* The reader's node combines all the parts. */
	SEARCH_NONE,
};

/*
 * Improves on the plan that query_plan_init() has made. The reader and the sources must be in the
 * hierarchy. In a hierarchy of one cluster, the search is exhaustive for up to six parts.
 */
void optimise(struct query_plan *plan, enum search_order order);
