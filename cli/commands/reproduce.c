/* `nearcast reproduce` simulates the published experiments, and reports them. */
#include "cli/settings.h"
#include "cli/sweep.h"
#include "cli/terminal.h"
#include "lab/output.h"
#include "lab/report/paper.h"
#include "lab/sim/plans_study.h"
#include "lab/sim/simulation_report.h"

static const struct command_option report_options[] = {
	{"report", "FILE", "paper.html", .help = "where the report goes"},
	{"deployments", "N", "3",
         .help = "how many networks to run on whole simulated nodes, in the experiment on "
                 "query plans"},
	{0},
};

/*
 * Every list but the first is passed on to each simulation. An experiment overrides the options
 * that it varies.
 */
static const struct command_option *const option_lists[] = {
	report_options,    model_options, generated_scenario_options,
	synthetic_options, trace_options, NULL};

static void show_progress(double done)
{
	terminal_progress("simulating", done);
}

/* The published algorithms, and the user's settings. The caller frees them. */
static char **baseline_words(const struct arguments *arguments)
{
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	g_auto(GStrv) given = arguments_words(arguments, option_lists + 1);

	g_strv_builder_add_many(words, "--layout=levels", "--queue=fifo", "--cooperation=full",
	                        "--tagging=repository", "--degree=4", NULL);
	g_strv_builder_addv(words, (const char **)given);
	g_strv_builder_add(words, "--");
	g_strv_builder_addv(words, (const char **)arguments_operands(arguments, NULL));
	return g_strv_builder_end(words);
}

static bool report_set_up(struct simulation_inputs *inputs, const struct arguments *baseline,
                          struct report *report, GError **error)
{
	struct simulation_plan plan;

	if (!simulation_options_read(inputs, baseline, &plan, error))
		return false;
	g_autoptr(simulation_type) simulation = simulation_run(&plan, error);

	if (!simulation)
		return false;
	report_paragraph(
		report,
		"These are the experiments of Shah, Ramamritham and Shenoy, \"Maintaining "
		"Coherency of Dynamic Data in Cooperating Repositories\" (VLDB 2002), run on "
		"nearcast's own nodes. The last is from a later paper. Each claim is followed by "
		"what was measured.");
	report_heading(report, "The set-up");
	report_workload(report, simulation_workload(simulation));
	g_autofree char *settings = settings_describe(baseline, simulation_option_lists, NULL);

	report_paragraph(
		report,
		"Each experiment states its own settings. These drawings are of one run. %s",
		settings);
	report_overlay(report, simulation);
	return true;
}

static void print_finding(const char *title, const GString *finding)
{
	terminal_progress_end();
	printf("%s\n%s\n", title, finding->str);
	fflush(stdout);
}

static bool report_studies(struct simulation_inputs *inputs, const struct arguments *baseline,
                           struct report *report, GError **error)
{
	for (const struct study *study = paper_studies; study->title; study++) {
		g_autoptr(json_object) results =
			sweep_run(inputs, baseline, study->axes, show_progress, error);
		g_autoptr(GString) finding = g_string_new(NULL);

		if (!results)
			return false;
		g_autofree char *settings =
			settings_describe(baseline, simulation_option_lists, study->axes);

		study_find(study, results, finding);
		study_report(study, results, settings, report);
		print_finding(study->title, finding);
	}
	return true;
}

static void report_plans(const struct arguments *arguments, unsigned deployments,
                         struct report *report)
{
	g_autoptr(GString) finding = g_string_new(NULL);

	plans_study((uint32_t)arguments_integer(arguments, "seed", 0, UINT32_MAX), deployments,
	            report, finding);
	print_finding(PLANS_STUDY_TITLE, finding);
}

static int run(const struct arguments *arguments)
{
	const struct command each_run = {
		.name = "reproduce", .operands = "", .options = simulation_option_lists};
	const char *path = arguments_text(arguments, "report");
	unsigned deployments =
		(unsigned)arguments_integer(arguments, "deployments", 0, PLANS_STUDY_NETWORKS);
	g_auto(GStrv) words = baseline_words(arguments);
	struct arguments *baseline = arguments_parse(&each_run, words);
	g_autoptr(simulation_inputs_type) inputs = simulation_inputs_new();
	g_autoptr(report_type) report = report_new("Cooperating repositories, reproduced");
	GError *error = NULL;

	if (output_check(path, arguments_operands(arguments, NULL), &error) &&
	    report_set_up(inputs, baseline, report, &error) &&
	    report_studies(inputs, baseline, report, &error)) {
		report_plans(baseline, deployments, report);
		if (report_save(report, path, &error))
			terminal_note("the report is in %s", quote(path).text);
	}
	arguments_free(baseline);
	return error ? terminal_fail(error) : EXIT_SUCCESS;
}

const struct command reproduce_command = {
	.name = "reproduce",
	.summary = "simulate the published experiments, and write a report of them",
	.operands = "[TRACE]...",
	.details = "The experiments are those of the papers that nearcast builds on. With no "
		   "trace it uses synthetic prices.",
	.example = "nearcast reproduce --report paper.html",
	.options = option_lists,
	.run = run,
};
