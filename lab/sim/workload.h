/* What a simulation is put through: a trace, a scenario and faults. */
#pragma once

#include "lab/recording.h"
#include "lab/sim/fault.h"

/* A trace or a scenario that is not given is generated. */
struct workload_recipe {
	const struct recording *recording;
	struct trace_recipe trace_recipe;
	const struct scenario *scenario;
	struct scenario_recipe scenario_recipe;
	const char *const *faults[FAULT_KINDS]; /* as faults_parse() takes them; each may be NULL */
	unsigned random_faults;
	uint32_t seed;         /* of the random faults, and of the nodes' own choices */
	bool sends_heartbeats; /* even without faults or uplinks */
};

struct workload {
	const struct recording *recording;
	const struct scenario *scenario;
	GArray *faults;
	uint32_t seed;
	bool sends_heartbeats; /* otherwise they are only counted */
	/* The rest is private. */
	struct recording *own_recording;
	struct scenario *own_scenario;
};

/* The workload borrows what the recipe points to, and must be cleared even if this fails. */
bool workload_init(struct workload *workload, const struct workload_recipe *recipe, GError **error);
void workload_clear(struct workload *workload);
