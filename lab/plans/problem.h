/* The network and the queries of Seshadri and others (IPDPS 2007). */
#pragma once

#include "lab/plans/internet.h"
#include "query/optimiser/query_plan.h"

enum {
	PROBLEM_NODES = 128,
	PROBLEM_SOURCES = 10,
	PROBLEM_QUERIES = 100,
	PROBLEM_FEWEST_PARTS = 2,
	PROBLEM_MOST_PARTS = 5,
};

/* Each source has one part, and each query is a sum of some of them. */
struct problem {
	struct internet *internet;
	struct plan_part sources[PROBLEM_SOURCES];
	struct plan_request queries[PROBLEM_QUERIES];
	struct plan_part parts[PROBLEM_QUERIES][PROBLEM_MOST_PARTS];
};

struct problem *problem_new(uint32_t seed);
void problem_free(struct problem *problem);

typedef struct problem problem_type;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(problem_type, problem_free)

/* The part that starts at that node, or NULL. */
const struct plan_part *problem_source_at(const struct problem *problem, member_id node);
