/* The search for the best plan within one cluster, where each child counts as one place. */
#pragma once

#include "query/optimiser/query_plan.h"

/* The work is about 3ⁿ × places + 2ⁿ × places², for n inputs. */
enum { SEARCH_MAX_INPUTS = 6 };

/*
 * Chooses how the step's inputs are grouped, and in which child of its cluster each group and the
 * step itself are combined. This replaces the step, and invalidates pointers to the plan's steps.
 */
void search_cluster(struct query_plan *plan, const struct plan_step *step);
