#include "cli/live_options.h"

#include "cli/node_options.h"
#include "cli/terminal.h"
#include "cli/trace_options.h"
#include "common/address.h"

#include <math.h>

enum {
	MAX_LIVE_REPOSITORIES = 1000,
	MAX_LIVE_CLIENTS = 10000,
	MAX_ITEMS_PER_CLIENT = 1000,
	/* The default speed aims at this rate, which a small machine takes with ease. */
	EASY_ROWS_PER_SECOND = 3000,
	SHORTEST_SECONDS = 8,
	LONGEST_SECONDS = 60,
	/*
	 * A run with delays and a send cost is sped up as little as possible, because the nodes'
	 * own timers do not speed up with the trace.
	 */
	COST_MODEL_SECONDS = 120,
	COST_MODEL_SPEED = 5,
};

#define SCENARIO_SEND_COST (12500 * MICROSECOND)

const struct command_option generated_client_options[] = {
	{"sources", "N", "1", .help = "how many sources to start; they share the items"},
	{"repositories", "N", "8", .help = "how many repositories to start"},
	{"clients", "N", "40", .help = "how many clients to spread over them"},
	{"items-per-client", "N", "10", .help = "how many items each client follows"},
	{"stringent", "PERCENT", "50", .help = "the share of tolerances that are stringent"},
	{0},
};

const struct command_option live_options[] = {
	{"seed", "N", "1",
         .help = "the seed for the clients' tolerances, and for synthetic prices"},
	{"speed", "X|max",
         .help = "how many times faster than it happened to replay the trace (by default, fast "
                 "enough to end within a minute; at most 5 with --scenario or --send-cost)"},
	{"scenario", "DIR",
         .help = "take the repositories, their delays and their interests from this folder"},
	{"send-cost", "DURATION",
         .help = "the time to impose on each send between nodes (default 12.5ms with "
                 "--scenario, or else none)"},
	{"every-change",
         .help = "with --scenario, send repositories every change, as plain pub/sub does",
         .is_experiment = true},
	{0},
};

const struct command_option dashboard_options[] = {
	{"http", "ADDR", .help = "serve the first source's dashboard during the replay"},
	{0},
};

void live_setup_clear(struct live_setup *setup)
{
	g_clear_pointer(&setup->trace, recording_free);
	g_clear_pointer(&setup->scenario, scenario_free);
	g_clear_pointer(&setup->client_plan, client_plan_free);
	g_free(setup->program);
	g_strfreev(setup->source_options);
	g_strfreev(setup->first_source_options);
	g_strfreev(setup->repository_options);
}

static const struct command_option *const repository_lists[] = {node_option_list, NULL};
static const struct command_option *const source_lists[] = {node_option_list, overlay_option_list,
                                                            NULL};
static const struct command_option *const first_source_lists[] = {dashboard_options, NULL};

static bool has_cost_model(const struct arguments *arguments)
{
	return arguments_given(arguments, "scenario") || arguments_given(arguments, "send-cost");
}

/* Returns 0 if --speed was not given. */
static double read_speed(const struct arguments *arguments)
{
	if (!arguments_given(arguments, "speed"))
		return 0;
	if (g_ascii_strcasecmp(arguments_text(arguments, "speed"), "max") != 0)
		return arguments_number(arguments, "speed", 1e-3, 1e12);
	if (has_cost_model(arguments))
		arguments_reject(arguments, "--scenario and --send-cost need a --speed that is a "
		                            "number, to set their delays by");
	return INFINITY;
}

static nanos read_send_cost(const struct arguments *arguments)
{
	if (arguments_given(arguments, "send-cost"))
		return arguments_duration(arguments, "send-cost");
	return arguments_given(arguments, "scenario") ? SCENARIO_SEND_COST : 0;
}

/* A run's nodes have no tokens, so the dashboard may listen only on loopback. */
static void check_dashboard_address(const struct arguments *arguments)
{
	struct address address;

	address_parse(&address, arguments_address(arguments, "http"), NULL);
	if (!address_is_loopback(&address) && strcmp(address.host, "localhost") != 0)
		arguments_reject(arguments,
		                 "--http: a run serves only on loopback, like 127.0.0.1:%s; "
		                 "from another machine, forward that port with ssh -L",
		                 address.port);
}

static void check_usage(const struct arguments *arguments)
{
	if (arguments_given(arguments, "http"))
		check_dashboard_address(arguments);
	if (arguments_given(arguments, "scenario"))
		arguments_reject_unused(arguments, generated_client_options, "beside --scenario");
	arguments_reject_without(arguments, "every-change", "scenario");
	if (!arguments_operands(arguments, NULL)[0])
		arguments_reject_unused(arguments, trace_options, "unless a trace is named");
	if (source_options_read(arguments).node.degree == 0)
		arguments_reject(arguments, "--degree 0 leaves no room for any repository");
}

static void announce_dashboard(const char *address)
{
	terminal_note("the dashboard is at http://%s/", address);
}

static void show_progress(double done)
{
	terminal_progress("replaying", done);
}

static struct live_setup read_options(const struct arguments *arguments)
{
	check_usage(arguments);
	return (struct live_setup){
		.plan = {.speed = read_speed(arguments),
	                 .send_cost = read_send_cost(arguments),
	                 .sends_every_change = arguments_given(arguments, "every-change"),
	                 .serves_http = announce_dashboard,
	                 .progress = show_progress},
		.recipe.sources =
			(unsigned)arguments_integer(arguments, "sources", 1, SCENARIO_MAX_SOURCES),
		.recipe.repositories = (unsigned)arguments_integer(arguments, "repositories", 0,
	                                                           MAX_LIVE_REPOSITORIES),
		.recipe.clients =
			(unsigned)arguments_integer(arguments, "clients", 1, MAX_LIVE_CLIENTS),
		.recipe.items_per_client = (unsigned)arguments_integer(
			arguments, "items-per-client", 1, MAX_ITEMS_PER_CLIENT),
		.recipe.stringent_percent = arguments_number(arguments, "stringent", 0, 100),
		.recipe.seed = (uint32_t)arguments_integer(arguments, "seed", 0, UINT32_MAX),
		.is_synthetic = !arguments_operands(arguments, NULL)[0],
		.source_options = arguments_words(arguments, source_lists),
		.first_source_options = arguments_words(arguments, first_source_lists),
		.repository_options = arguments_words(arguments, repository_lists),
	};
}

static struct recording *record_trace(const struct live_setup *setup,
                                      const struct arguments *arguments, GError **error)
{
	const struct trace_recipe market = {20, 480 * SECOND, .rate = 1,
	                                    .seed = setup->recipe.seed};
	struct trace *trace = setup->is_synthetic ? trace_generate(&market)
	                                          : trace_options_open(arguments, error);

	return recording_new(trace, error);
}

static double default_speed(const struct arguments *arguments, const struct recording *trace)
{
	double length = MAX(nanos_to_seconds(recording_length(trace)), 1);
	double easy_seconds = (double)trace->row_count / EASY_ROWS_PER_SECOND;

	if (has_cost_model(arguments))
		return MIN(ceil(length / COST_MODEL_SECONDS), COST_MODEL_SPEED);
	return ceil(length / CLAMP(easy_seconds, SHORTEST_SECONDS, LONGEST_SECONDS));
}

static struct client_plan *generate_clients(struct live_setup *setup, GError **error)
{
	const GPtrArray *items = setup->trace->items;

	if (!scenario_check_sources(setup->recipe.sources, setup->trace, error))
		return NULL;
	setup->scenario = scenario_new();
	scenario_share_out(setup->scenario, setup->recipe.sources,
	                   (const char *const *)items->pdata, items->len);
	for (unsigned number = 1; number <= setup->recipe.repositories; number++) {
		g_autofree char *name = g_strdup_printf("r%u", number);

		scenario_add_node(setup->scenario, name);
	}
	return client_plan_generate(&setup->recipe, setup->trace);
}

static struct client_plan *plan_clients(struct live_setup *setup, const char *folder,
                                        GError **error)
{
	if (!folder)
		return generate_clients(setup, error);
	setup->plan.scenario = setup->scenario = scenario_read(folder, error);
	for (guint i = 0; setup->scenario && i < setup->scenario->notes->len; i++)
		terminal_note("%s", (char *)setup->scenario->notes->pdata[i]);
	if (!setup->scenario || !scenario_check_items(setup->scenario, setup->trace, error))
		return NULL;
	setup->recipe.repositories = scenario_repository_count(setup->scenario);
	if (setup->recipe.repositories <= MAX_LIVE_REPOSITORIES)
		return client_plan_of_scenario(setup->scenario, setup->trace);
	error_set(error,
	          "%s has %u repositories, and a live run takes %d; use \"nearcast simulate\"",
	          quote(folder).text, setup->recipe.repositories, MAX_LIVE_REPOSITORIES);
	return NULL;
}

bool live_setup_init(struct live_setup *setup, const struct arguments *arguments, GError **error)
{
	*setup = read_options(arguments);
	setup->program = g_file_read_link("/proc/self/exe", error);
	setup->trace = setup->program ? record_trace(setup, arguments, error) : NULL;
	if (!setup->trace)
		return false;
	setup->client_plan = plan_clients(setup, arguments_text(arguments, "scenario"), error);
	setup->plan.program = setup->program;
	setup->plan.trace = setup->trace;
	setup->plan.nodes = setup->scenario;
	setup->plan.client_plan = setup->client_plan;
	setup->plan.first_source_options = (const char *const *)setup->first_source_options;
	setup->plan.source_options = (const char *const *)setup->source_options;
	setup->plan.repository_options = (const char *const *)setup->repository_options;
	if (setup->plan.speed == 0)
		setup->plan.speed = default_speed(arguments, setup->trace);
	return setup->client_plan;
}
