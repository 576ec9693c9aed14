#include "lab/sim/workload.h"

/*
 * The work of a run that sends its heartbeats grows with repositories times seconds, even if the
 * trace has few rows.
 */
#define MOST_REPOSITORY_SECONDS 1e8

static bool provide_recording(struct workload *workload, const struct trace_recipe *recipe,
                              GError **error)
{
	if (!workload->recording)
		workload->recording = workload->own_recording =
			recording_new(trace_generate(recipe), error);
	return workload->recording &&
	       (recording_length(workload->recording) > 0 ||
	        error_set(error, "all rows of the trace have the same time, so there is no run"));
}

static bool provide_scenario(struct workload *workload, const struct scenario_recipe *recipe,
                             GError **error)
{
	const GPtrArray *items = workload->recording->items;

	if (workload->scenario)
		return true;
	if (!scenario_check_sources(recipe->sources, workload->recording, error))
		return false;
	if (recipe->interest_percent / 100 * recipe->repositories * items->len >
	    SCENARIO_MAX_INTERESTS)
		return error_set(error,
		                 "%u repositories and %u items would make more than %d interests; "
		                 "take fewer of either, or a lower --interest",
		                 recipe->repositories, items->len, SCENARIO_MAX_INTERESTS);
	workload->scenario = workload->own_scenario =
		scenario_generate(recipe, (const char *const *)items->pdata, items->len);
	return true;
}

static bool check_heartbeats(const struct workload *workload, GError **error)
{
	const struct scenario *scenario = workload->scenario;
	double longest = MOST_REPOSITORY_SECONDS / (scenario->names->len - 1) /
	                 scenario_source_count(scenario);

	return nanos_to_seconds(recording_length(workload->recording)) <= longest ||
	       error_set(error,
	                 "with every heartbeat simulated, this scenario can run for at most %.0fs; "
	                 "shorten the trace, or take fewer repositories",
	                 longest);
}

static bool provide_faults(struct workload *workload, const struct workload_recipe *recipe,
                           GError **error)
{
	nanos length = recording_length(workload->recording);

	for (enum fault_kind kind = 0; kind < FAULT_KINDS; kind++)
		for (const char *const *text = recipe->faults[kind]; text && *text; text++)
			if (!faults_parse(workload->faults, kind, *text, workload->scenario, error))
				return false;
	for (unsigned i = 0; i < workload->faults->len; i++) {
		const struct fault *fault = &g_array_index(workload->faults, struct fault, i);

		if (fault->start > length)
			return error_set(error,
			                 "the %s at %gs would come after the trace ends, at %gs",
			                 fault_names[fault->kind], nanos_to_seconds(fault->start),
			                 nanos_to_seconds(length));
	}
	faults_add_random(workload->faults, recipe->random_faults, workload->scenario, length,
	                  recipe->seed);
	workload->sends_heartbeats = recipe->sends_heartbeats || workload->faults->len > 0 ||
	                             scenario_has_uplinks(workload->scenario);
	return !workload->sends_heartbeats || check_heartbeats(workload, error);
}

bool workload_init(struct workload *workload, const struct workload_recipe *recipe, GError **error)
{
	*workload = (struct workload){.recording = recipe->recording,
	                              .scenario = recipe->scenario,
	                              .faults = g_array_new(FALSE, FALSE, sizeof(struct fault)),
	                              .seed = recipe->seed};
	if (!provide_recording(workload, &recipe->trace_recipe, error) ||
	    !provide_scenario(workload, &recipe->scenario_recipe, error))
		return false;
	if (scenario_check_items(workload->scenario, workload->recording, error))
		return provide_faults(workload, recipe, error);
	if (recipe->scenario && !recipe->recording)
		g_prefix_error(error, "no trace is named, so a synthetic one was made: ");
	return false;
}

void workload_clear(struct workload *workload)
{
	g_clear_pointer(&workload->own_recording, recording_free);
	g_clear_pointer(&workload->own_scenario, scenario_free);
	g_clear_pointer(&workload->faults, g_array_unref);
}
