/* The clients of a live run: where each one connects, and what it follows. */
#pragma once

#include "lab/recording.h"
#include "lab/scenario/scenario.h"

/* Tolerances are judged in steps: the median size of the item's changes. */
enum { STRINGENT_STEPS = 5, LENIENT_STEPS = 25 };

/* One item that one client follows. */
struct planned_copy {
	unsigned client;
	size_t item;
	const char *subscription;
	struct tolerance tolerance;
	bool is_stringent; /* less than STRINGENT_STEPS */
};

struct client_plan {
	GArray *nodes;  /* for each client, the number of its node; the sources come first */
	GArray *copies; /* in order of client */
	GStringChunk *texts;
};

struct client_recipe {
	unsigned sources;
	unsigned repositories; /* with none, clients go to the sources */
	unsigned clients;
	unsigned items_per_client;
	double stringent_percent;
	uint32_t seed;
};

struct client_plan *client_plan_generate(const struct client_recipe *recipe,
                                         const struct recording *trace);
/* A client at each repository, with its interests, whose items must all be in the trace. */
struct client_plan *client_plan_of_scenario(const struct scenario *scenario,
                                            const struct recording *trace);
void client_plan_free(struct client_plan *client_plan);

static inline const struct planned_copy *client_plan_copy(const struct client_plan *client_plan,
                                                          size_t number)
{
	return &g_array_index(client_plan->copies, struct planned_copy, number);
}

static inline unsigned client_plan_node(const struct client_plan *client_plan, size_t client)
{
	return g_array_index(client_plan->nodes, unsigned, client);
}
