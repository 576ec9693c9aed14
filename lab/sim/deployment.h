/* A problem's queries on whole nodes in the simulator, which make and follow their own plans. */
#pragma once

#include "lab/plans/problem.h"
#include "query/optimiser/optimiser.h"

struct deployment_result {
	double usage;         /* updates that were on their way, on average */
	double control_usage; /* the same for other messages, upkeep aside */
	double percent_lost;  /* of the time, that a reader's value was outside its tolerance */
	unsigned moves;       /* times that a node turned to another delegate */
};

/* The plans get `duration` to settle, and are then measured for as long again. */
struct deployment_result deployment_run(const struct problem *problem, enum search_order search,
                                        nanos duration);
