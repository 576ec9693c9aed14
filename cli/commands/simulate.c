/* `nearcast simulate` runs one simulation, or a sweep of them. */
#include "cli/settings.h"
#include "cli/sweep.h"
#include "cli/terminal.h"
#include "lab/output.h"
#include "lab/sim/simulation_report.h"

static const struct command_option output_options[] = {
	{"sweep", "OPTION=A,B,...",
         .help = "run once with each of these values of an option; 1..5 is a range",
         .repeats = true},
	{"json", .help = "print JSON"},
	{"csv", .help = "print CSV"},
	{"report", "FILE", .help = "write an HTML report"},
	{0},
};

static const struct command_option single_run_options[] = {
	{"deliveries", "FILE", .help = "log every update as sent,arrived,from,to,item,value"},
	{"dot", "FILE", .help = "write the overlay for Graphviz"},
	{"dot-item", "ITEM", .help = "draw only this item's tree, with --dot"},
	{"save-scenario", "DIR", .help = "write the scenario, as --scenario reads it"},
	{0},
};

static void show_progress(double done)
{
	terminal_progress("simulating", done);
}

static void print_results(const struct arguments *arguments, json_object *results)
{
	bool is_sweep = arguments_given(arguments, "sweep");
	json_object *first = json_object_array_get_idx(results, 0);
	g_autoptr(GString) text = g_string_new(NULL);

	if (arguments_given(arguments, "json"))
		results_write_json(is_sweep ? results : first, text);
	else if (arguments_given(arguments, "csv"))
		results_write_csv(results, text);
	else if (is_sweep)
		results_write_text(results, text);
	else
		row_write_text(first, text);
	terminal_progress_end();
	fputs(text->str, stdout);
}

static bool save_dot(const struct simulation *simulation, const char *path, const char *item,
                     GError **error)
{
	if (item && !recording_find(simulation_workload(simulation)->recording, item, &(size_t){0}))
		return error_set(error, "--dot-item: the trace has no %s", quote(item).text);
	g_autoptr(drawing_type) overlay = simulation_draw(simulation, item);
	g_autoptr(GString) text = g_string_new(NULL);

	drawing_write_dot(overlay, text);
	return output_save(path, text, error);
}

static void report_settings(struct report *page, const struct arguments *arguments)
{
	g_autofree char *settings = settings_describe(arguments, simulation_option_lists,
	                                              arguments_texts(arguments, "sweep"));

	report_paragraph(page, "%s", settings);
}

static bool save_report(const struct arguments *arguments, const struct simulation *simulation,
                        json_object *figures, GError **error)
{
	g_autoptr(report_type) page = report_new("A simulated overlay");

	report_workload(page, simulation_workload(simulation));
	report_settings(page, arguments);
	report_figures(page, figures);
	report_fidelity(page, simulation_fidelity(simulation), "repositories");
	report_overlay(page, simulation);
	return report_save(page, arguments_text(arguments, "report"), error);
}

static struct simulation *run_with_log(struct simulation_plan *plan, const char *path,
                                       GError **error)
{
	plan->deliveries = output_open(path, error);
	if (!plan->deliveries)
		return NULL;
	struct simulation *run = simulation_run(plan, error);

	if (!output_close(plan->deliveries, path, run ? error : NULL))
		g_clear_pointer(&run, simulation_free);
	return run;
}

static bool simulate_once(const struct arguments *arguments, struct simulation_inputs *inputs,
                          GError **error)
{
	const char *log = arguments_text(arguments, "deliveries");
	const char *dot = arguments_text(arguments, "dot");
	const char *folder = arguments_text(arguments, "save-scenario");
	struct simulation_plan plan;

	arguments_reject_without(arguments, "dot-item", "dot");
	if (!simulation_options_read(inputs, arguments, &plan, error))
		return false;
	plan.progress = show_progress;

	g_autoptr(simulation_type) run =
		log ? run_with_log(&plan, log, error) : simulation_run(&plan, error);

	if (!run)
		return false;
	g_autoptr(json_object) results = json_object_new_array();
	json_object *figures = json_object_new_object();

	json_object_array_add(results, figures);
	simulation_add_figures(run, figures);
	print_results(arguments, results);
	if (!plan.workload.scenario && row_number(figures, "messages") == 0)
		terminal_note("no update was sent: the tolerances may be too wide for this trace; "
		              "see --tolerance-scale");
	return (!dot || save_dot(run, dot, arguments_text(arguments, "dot-item"), error)) &&
	       (!folder || scenario_write(simulation_workload(run)->scenario, folder, error)) &&
	       (!arguments_given(arguments, "report") ||
	        save_report(arguments, run, figures, error));
}

static bool simulate_many(const struct arguments *arguments, struct simulation_inputs *inputs,
                          GError **error)
{
	const char *const *axes = arguments_texts(arguments, "sweep");
	const char *path = arguments_text(arguments, "report");

	arguments_reject_unused(arguments, single_run_options, "in a sweep");

	g_autoptr(json_object) results = sweep_run(inputs, arguments, axes, show_progress, error);

	if (!results)
		return false;
	print_results(arguments, results);
	if (!path)
		return true;
	g_autoptr(report_type) page = report_new("A sweep of simulations");

	report_settings(page, arguments);
	report_sweep(page, results, g_strv_length((char **)axes));
	return report_save(page, path, error);
}

static bool check_outputs(const struct arguments *arguments, GError **error)
{
	const char *const *traces = arguments_operands(arguments, NULL);

	return output_check(arguments_text(arguments, "report"), traces, error) &&
	       output_check(arguments_text(arguments, "deliveries"), traces, error) &&
	       output_check(arguments_text(arguments, "dot"), traces, error);
}

static int run(const struct arguments *arguments)
{
	g_autoptr(simulation_inputs_type) inputs = simulation_inputs_new();
	bool is_sweep = arguments_given(arguments, "sweep");
	GError *error = NULL;

	arguments_reject_both(arguments, "json", "csv");
	if (!check_outputs(arguments, &error) ||
	    !(is_sweep ? simulate_many : simulate_once)(arguments, inputs, &error))
		return terminal_fail(error);
	return EXIT_SUCCESS;
}

const struct command simulate_command = {
	.name = "simulate",
	.summary = "run a whole overlay on virtual time, and measure its fidelity",
	.operands = "[TRACE]...",
	.details = "Fidelity is the share of the time in which a copy is within its tolerance. "
		   "With no trace it uses synthetic prices.\n\n"
		   "In a fault, NODES are names with commas between them, such as source or "
		   "r7,r12. Several sources are s1, s2 and so on. TIME counts from the start of "
		   "the trace.",
	.example = "nearcast simulate --layout levels --cooperation full --sweep degree=1,2,4,8",
	.options = (const struct command_option *const[]){output_options, single_run_options,
                                                          SIMULATION_OPTION_LISTS, NULL},
	.run = run,
};
