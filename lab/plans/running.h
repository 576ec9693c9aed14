/*
 * Plans that run side by side, and their network usage by the model of
 * query/optimiser/query_plan.h. As at real nodes, what two plans have in common is sent once, at
 * the tighter radius.
 *
 * Every query is a sum, and each source has one part, so a result is known by its sources.
 *
 * source/advertisements.h is a real planner's index of results. It knows nothing of the links that
 * feed them, from which the usage is worked out here.
 */
#pragma once

#include "query/optimiser/query_plan.h"

struct running;

struct running *running_new(void);
void running_free(struct running *running);

typedef struct running running_type;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(running_type, running_free)

/*
 * The struct advertisement of each result that the request could use. The caller frees the array.
 */
GArray *running_advertisements(const struct running *running, const struct plan_request *request);

void running_add(struct running *running, const struct query_plan *plan);

/* The network usage: how many updates are in transit, on average. */
double running_usage(const struct running *running);
