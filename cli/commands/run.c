/* `nearcast run` measures a live overlay on loopback. */
#include "cli/live_options.h"
#include "cli/node_options.h"
#include "cli/overlay_view.h"
#include "cli/settings.h"
#include "cli/terminal.h"
#include "cli/trace_options.h"
#include "lab/live/summary.h"
#include "lab/output.h"
#include "lab/report/results.h"

#include <math.h>

static const struct command_option output_options[] = {
	{"report", "FILE", .help = "also write the results as an HTML page"},
	{"json", .help = "print the results as JSON"},
	{0},
};

static void append_count(GString *text, size_t count, const char *one, const char *many)
{
	g_string_append_printf(text, "%zu %s", count, count == 1 ? one : many);
}

static char *describe(const struct live_setup *setup)
{
	const struct live_plan *plan = &setup->plan;
	GString *text = g_string_new(NULL);
	double seconds = nanos_to_seconds(recording_length(plan->trace)) / plan->speed;

	append_count(text, plan->trace->row_count, "row of ", "rows of ");
	if (setup->is_synthetic)
		g_string_append_printf(text, "%u synthetic items, to ", plan->trace->items->len);
	else
		append_count(text, plan->trace->items->len, "item, to ", "items, to ");
	append_count(text, plan->client_plan->nodes->len, "client of ", "clients of ");
	append_count(text, scenario_repository_count(plan->nodes), "repository, ",
	             "repositories, ");
	if (scenario_source_count(plan->nodes) > 1)
		g_string_append_printf(text, "from %u sources, ",
		                       scenario_source_count(plan->nodes));
	if (isinf(plan->speed))
		g_string_append(text, "at --speed max");
	else
		g_string_append_printf(text, "at --speed %.10g (%.0f s)", plan->speed, seconds);
	if ((plan->scenario || plan->send_cost > 0) && plan->speed != 1)
		g_string_append(text, ", which scales delays, uplinks and the send cost too");
	return g_string_free(text, FALSE);
}

static void write_json(const struct live_setup *setup, const struct live_result *result,
                       GString *text)
{
	const struct live_plan *plan = &setup->plan;
	g_autoptr(json_object) all = summary_figures(plan, result);

	row_add_number(all, "speed", plan->speed);
	json_object_object_add(all, "synthetic", json_object_new_boolean(setup->is_synthetic));
	json_object_object_add(all, "by_level", summary_by_level(plan, result));
	json_object_object_add(all, "by_tolerance", summary_by_tolerance(plan, result));
	json_object_object_add(all, "links",
	                       json_object_get(json_object_object_get(result->overlay, "links")));
	json_object_object_add(all, "nodes",
	                       json_object_get(json_object_object_get(result->overlay, "nodes")));
	results_write_json(all, text);
}

static void write_text(const struct live_plan *plan, const struct live_result *result,
                       GString *text)
{
	g_autoptr(json_object) by_level = summary_by_level(plan, result);
	g_autoptr(json_object) by_tolerance = summary_by_tolerance(plan, result);
	g_autoptr(json_object) figures = summary_figures(plan, result);

	overlay_view_write_tree(result->overlay, text);
	results_write_text(by_level, g_string_append_c(text, '\n'));
	results_write_text(by_tolerance, g_string_append_c(text, '\n'));
	row_write_text(figures, g_string_append_c(text, '\n'));
}

static bool save_report(const struct arguments *arguments, const struct live_setup *setup,
                        const struct live_result *result, GError **error)
{
	static const struct command_option *const lists[] = {
		generated_client_options, live_options,  overlay_option_list,
		node_option_list,         trace_options, NULL};
	g_autofree char *description = describe(setup);
	g_autofree char *settings = settings_describe(arguments, lists, NULL);
	g_autofree char *introduction = g_strdup_printf("Replayed %s. %s", description, settings);

	return summary_save_report(&setup->plan, result, introduction,
	                           arguments_text(arguments, "report"), error);
}

static bool perform(const struct arguments *arguments, const struct live_setup *setup,
                    struct live_result *result, GError **error)
{
	const struct live_plan *plan = &setup->plan;
	g_autofree char *description = describe(setup);
	g_autoptr(GString) text = g_string_new(NULL);
	const char *report = arguments_text(arguments, "report");

	if (!output_check(report, arguments_operands(arguments, NULL), error))
		return false;
	terminal_note("replaying %s", description);
	if (!live_run(plan, result, error))
		return false;
	terminal_progress_end();
	if (arguments_given(arguments, "json"))
		write_json(setup, result, text);
	else
		write_text(plan, result, text);
	fputs(text->str, stdout);
	if (report && !save_report(arguments, setup, result, error))
		return false;
	return result->settled_violations == 0 ||
	       error_set(error, "%zu copies were left outside their tolerance",
	                 result->settled_violations);
}

static int run(const struct arguments *arguments)
{
	struct live_setup setup;
	struct live_result result = {0};
	GError *error = NULL;
	bool has_succeeded = live_setup_init(&setup, arguments, &error) &&
	                     perform(arguments, &setup, &result, &error);

	live_result_clear(&result);
	live_setup_clear(&setup);
	return has_succeeded ? EXIT_SUCCESS : terminal_fail(error);
}

const struct command run_command = {
	.name = "run",
	.summary = "replay a trace through a live overlay, and measure fidelity",
	.operands = "[TRACE]...",
	.details = "Starts sources and repositories as processes on loopback, and connects "
		   "clients with stringent and lenient tolerances. Fidelity is the share of the "
		   "time in which a copy is within its tolerance. With no trace it uses "
		   "synthetic prices.",
	.example = "nearcast run prices.csv --repositories 20 --clients 200 --report run.html",
	.options = (const struct command_option *const[]){generated_client_options, live_options,
                                                          dashboard_options, output_options,
                                                          overlay_option_list, node_option_list,
                                                          trace_options, NULL},
	.run = run,
};
