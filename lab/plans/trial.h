/* One way of planning, tried on the workload of Seshadri and others (IPDPS 2007). */
#pragma once

#include "query/optimiser/optimiser.h"

enum {
	TRIAL_NODES = 128,
	TRIAL_SOURCES = 10,
	TRIAL_QUERIES = 100,
	TRIAL_FEWEST_PARTS = 2,
	TRIAL_MOST_PARTS = 5,
};

enum planning {
	PLANNING_JOINTLY, /* as nodes do */
	PLANNING_AS_PUBLISHED,
	PLANNING_FIRST, /* groups the parts by their rates alone, and places the groups after */
	PLANNING_NONE,  /* each reader's node combines all the parts */
};

struct trial {
	enum planning planning;
	enum search_order order;
	unsigned cluster_limit; /* TRIAL_NODES makes the search exhaustive */
	bool reuses;
};

struct trial_result {
	double usage;                /* of all the queries together */
	double alone[TRIAL_QUERIES]; /* what each plan would use by itself */
	double considered;           /* for a query, on average */
};

/* The seed decides the network and the queries. */
struct trial_result trial_run(const struct trial *trial, uint32_t seed);
