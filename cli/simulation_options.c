#include "cli/simulation_options.h"

#include "cli/terminal.h"
#include <inttypes.h>

enum { MOST_SYNTHETIC_ITEMS = 1000000, MOST_RANDOM_FAULTS = 100000 };

const struct command_option model_options[] = {
	{"seed", "N", "1", .help = "the seed for all that is random"},
	{"send-cost", "DURATION", "12.5ms", .help = "the time that one send of one update takes"},
	{"heartbeats", "counted|sent", "counted",
         .help = "only count heartbeats, or simulate each, which is slower and shows overloads "
                 "as NaN; with faults or limits on bandwidth they are always sent"},
	{0},
};

const struct command_option technique_options[] = {
	{"filter", "safe|naive", "safe",
         .help = "how a provider decides to send; naive ignores the error of its own copy",
         .is_experiment = true},
	{"shedding", "cheapest|random|none", "cheapest",
         .help = "what an overloaded node holds back", .is_experiment = true},
	{"omit", "nothing|early-sending|top-ups|learning|search", "nothing",
         .help = "a technique that --layout items does without", .is_experiment = true},
	{0},
};

const struct command_option given_scenario_options[] = {
	{"scenario", "DIR",
         .help = "read the nodes from this folder, with delays.csv, interests.csv and perhaps "
                 "sources.csv and uplinks.csv",
         .heading = "The scenario"},
	{0},
};

const struct command_option generated_scenario_options[] = {
	{"repositories", "N", "100", .help = "how many repositories to generate",
         .heading = "The scenario"},
	{"sources", "N", "1", .help = "how many sources to generate; they share the items"},
	{"mean-delay", "DURATION", "25ms", .help = "the mean delay between two generated nodes"},
	{"interest", "PERCENT", "50", .help = "the chance that a repository wants an item"},
	{"stringent", "PERCENT", "50", .help = "the share of tolerances that are below 0.1"},
	{"tolerance-scale", "FACTOR", "1",
         .help = "multiply the generated tolerances by this, to suit a trace"},
	{0},
};

const struct command_option synthetic_options[] = {
	{"items", "N", "50", .help = "how many items it has",
         .heading = "The synthetic trace, if none is named"},
	{"duration", "DURATION", "20m", .help = "how long it lasts"},
	{"rate", "N", "1", .help = "the most changes in a second that one of its items makes"},
	{0},
};

const struct command_option fault_options[] = {
	{"kill", "NODES@TIME", .help = "stop nodes for good", .heading = "Faults", .repeats = true},
	{"restart", "NODES@TIME[+DURATION]", .help = "kill nodes and start them again",
         .repeats = true},
	{"freeze", "NODES@TIME[+DURATION]", .help = "make nodes hang, with their links open",
         .repeats = true},
	{"partition", "NODES@TIME[+DURATION]", .help = "cut nodes off from the rest, silently",
         .repeats = true},
	{"random-faults", "N", "0",
         .help = "add this many restarts, freezes and partitions, of up to 10s each"},
	{0},
};

const struct command_option *const simulation_option_lists[] = {SIMULATION_OPTION_LISTS, NULL};

struct simulation_inputs {
	GHashTable *recordings; /* by the texts of the options that they were read with */
	GHashTable *scenarios;  /* by folder */
};

struct simulation_inputs *simulation_inputs_new(void)
{
	struct simulation_inputs *inputs = g_new(struct simulation_inputs, 1);

	*inputs = (struct simulation_inputs){
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
	                              (GDestroyNotify)recording_free),
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
	                              (GDestroyNotify)scenario_free),
	};
	return inputs;
}

void simulation_inputs_free(struct simulation_inputs *inputs)
{
	g_hash_table_unref(inputs->recordings);
	g_hash_table_unref(inputs->scenarios);
	g_free(inputs);
}

static nanos read_duration(const struct arguments *arguments, const char *option, nanos longest)
{
	nanos duration = arguments_duration(arguments, option);

	if (duration > longest)
		arguments_reject(arguments, "--%s can be at most %" PRId64 "s", option,
		                 longest / SECOND);
	return duration;
}

static struct scenario_recipe read_scenario_recipe(const struct arguments *arguments, uint32_t seed)
{
	return (struct scenario_recipe){
		.repositories = (unsigned)arguments_integer(arguments, "repositories", 1,
	                                                    SCENARIO_MAX_REPOSITORIES),
		.sources =
			(unsigned)arguments_integer(arguments, "sources", 1, SCENARIO_MAX_SOURCES),
		.mean_delay = read_duration(arguments, "mean-delay", 10 * SECOND),
		.interest_percent = arguments_number(arguments, "interest", 0, 100),
		.stringent_percent = arguments_number(arguments, "stringent", 0, 100),
		.tolerance_scale = arguments_number(arguments, "tolerance-scale", 0, 1e15),
		.seed = seed,
	};
}

static struct trace_recipe read_trace_recipe(const struct arguments *arguments, uint32_t seed)
{
	struct trace_recipe recipe = {
		.items = (size_t)arguments_integer(arguments, "items", 1, MOST_SYNTHETIC_ITEMS),
		.duration = arguments_duration(arguments, "duration"),
		.rate = arguments_number(arguments, "rate", 1e-6, 1e6),
		.seed = seed,
	};

	if ((double)recipe.items * recipe.rate * nanos_to_seconds(recipe.duration) >
	    RECORDING_MAX_ROWS)
		arguments_reject(arguments,
		                 "--items, --rate and --duration allow more than %d rows",
		                 RECORDING_MAX_ROWS);
	return recipe;
}

static const char *const *read_faults(const struct arguments *arguments, enum fault_kind kind)
{
	const char *const *texts = arguments_texts(arguments, fault_names[kind]);
	g_autoptr(GArray) none = g_array_new(FALSE, FALSE, sizeof(struct fault));
	GError *error = NULL;

	for (const char *const *text = texts; *text; text++)
		if (!faults_parse(none, kind, *text, NULL, &error))
			arguments_reject(arguments, "--%s: %s", fault_names[kind], error->message);
	return texts;
}

static char *options_line(const struct arguments *arguments,
                          const struct command_option *const *lists)
{
	g_auto(GStrv) words = arguments_words(arguments, lists);

	return g_strjoinv(" ", words);
}

static bool find_recording(struct simulation_inputs *inputs, const struct arguments *arguments,
                           const struct recording **recording, GError **error)
{
	if (!arguments_operands(arguments, NULL)[0]) {
		arguments_reject_unused(arguments, trace_options, "unless a trace is named");
		return true;
	}
	arguments_reject_unused(arguments, synthetic_options,
	                        "on a trace that is named; see --select and --to");

	g_autofree char *key = options_line(
		arguments, (const struct command_option *const[]){trace_options, NULL});

	if (!g_hash_table_contains(inputs->recordings, key)) {
		struct recording *read = recording_new(trace_options_open(arguments, error), error);

		if (!read)
			return false;
		g_hash_table_insert(inputs->recordings, g_strdup(key), read);
	}
	*recording = g_hash_table_lookup(inputs->recordings, key);
	return true;
}

static bool find_scenario(struct simulation_inputs *inputs, const struct arguments *arguments,
                          const struct scenario **scenario, GError **error)
{
	const char *folder = arguments_text(arguments, "scenario");

	if (!folder)
		return true;
	arguments_reject_unused(arguments, generated_scenario_options, "beside --scenario");
	if (!g_hash_table_contains(inputs->scenarios, folder)) {
		struct scenario *read = scenario_read(folder, error);

		if (!read)
			return false;
		for (guint i = 0; i < read->notes->len; i++)
			terminal_note("%s", (char *)read->notes->pdata[i]);
		g_hash_table_insert(inputs->scenarios, g_strdup(folder), read);
	}
	*scenario = g_hash_table_lookup(inputs->scenarios, folder);
	return true;
}

bool simulation_options_read(struct simulation_inputs *inputs, const struct arguments *arguments,
                             struct simulation_plan *plan, GError **error)
{
	uint32_t seed = (uint32_t)arguments_integer(arguments, "seed", 0, UINT32_MAX);
	struct workload_recipe *workload = &plan->workload;

	*plan = (struct simulation_plan){.source = source_options_read(arguments)};
	plan->source.node.send_cost = read_duration(arguments, "send-cost", 10 * SECOND);
	plan->source.node.naive_filter = arguments_choice(arguments, "filter");
	plan->source.node.shedding = (enum shedding)arguments_choice(arguments, "shedding");
	plan->source.layout.omitted = (enum omission)arguments_choice(arguments, "omit");
	if (plan->source.layout.omitted && plan->source.layout.kind != LAYOUT_ITEMS)
		arguments_reject(arguments, "--omit has no effect under --layout levels");
	workload->seed = seed;
	workload->sends_heartbeats =
		arguments_choice(arguments, "heartbeats") || plan->source.node.bandwidth > 0;
	workload->trace_recipe = read_trace_recipe(arguments, seed);
	workload->scenario_recipe = read_scenario_recipe(arguments, seed);
	workload->random_faults =
		(unsigned)arguments_integer(arguments, "random-faults", 0, MOST_RANDOM_FAULTS);
	for (enum fault_kind kind = 0; kind < FAULT_KINDS; kind++)
		workload->faults[kind] = read_faults(arguments, kind);
	return find_scenario(inputs, arguments, &workload->scenario, error) &&
	       find_recording(inputs, arguments, &workload->recording, error);
}
