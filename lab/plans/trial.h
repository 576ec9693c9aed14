/* One way of planning, tried on a problem. Its usage is worked out by the optimiser's model. */
#pragma once

#include "lab/plans/problem.h"
#include "query/optimiser/optimiser.h"

enum planning {
	PLANNING_JOINTLY, /* as nodes do */
	PLANNING_AS_PUBLISHED,
	PLANNING_FIRST, /* groups the parts by their rates alone, and places the groups after */
};

struct trial {
	enum planning planning;
	enum search_order order;
	unsigned cluster_limit; /* PROBLEM_NODES makes the search exhaustive */
	bool reuses;
};

struct trial_result {
	double usage;                  /* of all the queries together */
	double alone[PROBLEM_QUERIES]; /* what each plan would use by itself */
	double considered;             /* for a query, on average */
};

/* The seed decides the network and the queries. */
struct trial_result trial_run(const struct trial *trial, uint32_t seed);
