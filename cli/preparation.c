#include "cli/preparation.h"

#include "cli/serve.h"
#include "cli/simulation_options.h"
#include "cli/terminal.h"
#include "net/io/address.h"

#include <math.h>

enum {
	MAX_LIVE_REPOSITORIES = 1000,
	MAX_LIVE_CLIENTS = 10000,
	MAX_ITEMS_PER_CLIENT = 1000,
	/* What the default speed aims at: a rate that a small machine takes with ease. */
	EASY_ROWS_PER_SECOND = 3000,
	SHORTEST_SECONDS = 8,
	LONGEST_SECONDS = 60,
	/* A node's own timers do not scale, so a cost model is hurried as little as possible. */
	COST_MODEL_SECONDS = 120,
	COST_MODEL_SPEED = 5,
};

#define SCENARIO_SEND_COST (12500 * MICROSECOND)

const struct command_option audience_options[] = {
	{"repositories", "N", "8", .help = "how many repositories to start"},
	{"clients", "N", "40", .help = "how many clients to spread over them"},
	{"items-per-client", "N", "10", .help = "how many items each client follows"},
	{"stringent", "PERCENT", "50", .help = "the share of tolerances that are stringent"},
	{0},
};

const struct command_option live_options[] = {
	{"seed", "N", "1", .help = "of the clients' tolerances, and of synthetic prices"},
	{"speed", "X|max",
         .help = "how many times faster than life (by default, enough to end within a minute)"},
	{"scenario", "DIR",
         .help = "take the repositories, their delays and their interests from this folder"},
	{"send-cost", "DURATION",
         .help = "the time to impose on each send between nodes (12.5ms with --scenario)"},
	{0},
};

const struct command_option dashboard_options[] = {
	{"http", "ADDR", .help = "serve the source's dashboard during the replay"},
	{0},
};

void preparation_clear(struct preparation *made)
{
	g_clear_pointer(&made->trace, recording_free);
	g_clear_pointer(&made->scenario, scenario_free);
	g_clear_pointer(&made->audience, audience_free);
	g_free(made->program);
	g_strfreev(made->source_options);
	g_strfreev(made->repository_options);
}

static const struct command_option *const repository_lists[] = {node_option_list, NULL};
static const struct command_option *const source_lists[] = {node_option_list, overlay_option_list,
                                                            dashboard_options, NULL};

static bool has_cost_model(const struct arguments *arguments)
{
	return arguments_given(arguments, "scenario") || arguments_given(arguments, "send-cost");
}

/* Returns 0 if the user leaves it to us. */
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

/* The nodes of a run have no tokens. */
static void check_dashboard_address(const struct arguments *arguments)
{
	struct address address;

	address_parse(&address, serve_read_address(arguments, "http"), NULL);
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
		options_reject_unused(arguments, audience_options, "beside --scenario");
	if (!arguments_operands(arguments, NULL)[0])
		options_reject_unused(arguments, trace_options, "unless a trace is named");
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

static struct preparation read_options(const struct arguments *arguments)
{
	check_usage(arguments);
	return (struct preparation){
		.plan = {.speed = read_speed(arguments),
	                 .send_cost = read_send_cost(arguments),
	                 .serves_http = announce_dashboard,
	                 .progress = show_progress},
		.recipe.repositories = (unsigned)arguments_integer(arguments, "repositories", 0,
	                                                           MAX_LIVE_REPOSITORIES),
		.recipe.clients =
			(unsigned)arguments_integer(arguments, "clients", 1, MAX_LIVE_CLIENTS),
		.recipe.items_per_client = (unsigned)arguments_integer(
			arguments, "items-per-client", 1, MAX_ITEMS_PER_CLIENT),
		.recipe.stringent_percent = arguments_number(arguments, "stringent", 0, 100),
		.recipe.seed = (uint32_t)arguments_integer(arguments, "seed", 0, UINT32_MAX),
		.is_synthetic = !arguments_operands(arguments, NULL)[0],
		.source_options = options_given(arguments, source_lists),
		.repository_options = options_given(arguments, repository_lists),
	};
}

static struct recording *record_trace(const struct preparation *made,
                                      const struct arguments *arguments, GError **error)
{
	const struct trace_recipe market = {20, 480 * SECOND, .rate = 1, .seed = made->recipe.seed};
	struct trace *trace =
		made->is_synthetic ? trace_generate(&market) : trace_options_open(arguments, error);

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

static struct audience *gather_audience(struct preparation *made, const char *folder,
                                        GError **error)
{
	if (!folder)
		return audience_generate(&made->recipe, made->trace);
	made->scenario = scenario_read(folder, error);
	if (!made->scenario || !workload_check_items(made->scenario, made->trace, error))
		return NULL;
	made->recipe.repositories = made->scenario->names->len - 1;
	if (made->recipe.repositories <= MAX_LIVE_REPOSITORIES)
		return audience_of_scenario(made->scenario, made->trace);
	error_set(error,
	          "%s has %u repositories, and a live run takes %d; use \"nearcast simulate\"",
	          quote(folder).text, made->recipe.repositories, MAX_LIVE_REPOSITORIES);
	return NULL;
}

bool preparation_init(struct preparation *made, const struct arguments *arguments, GError **error)
{
	*made = read_options(arguments);
	made->program = g_file_read_link("/proc/self/exe", error);
	made->trace = made->program ? record_trace(made, arguments, error) : NULL;
	if (!made->trace)
		return false;
	made->audience = gather_audience(made, arguments_text(arguments, "scenario"), error);
	made->plan.program = made->program;
	made->plan.trace = made->trace;
	made->plan.scenario = made->scenario;
	made->plan.audience = made->audience;
	made->plan.repositories = made->recipe.repositories;
	made->plan.source_options = (const char *const *)made->source_options;
	made->plan.repository_options = (const char *const *)made->repository_options;
	if (made->plan.speed == 0)
		made->plan.speed = default_speed(arguments, made->trace);
	return made->audience;
}
