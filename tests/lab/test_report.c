#include "lab/report/paper.h"
#include "lab/sim/plans_study.h"
#include "tests/lab/scratch.h"

static unsigned count_of(const char *text, const char *part)
{
	unsigned count = 0;

	for (; (text = strstr(text, part)); text++)
		count++;
	return count;
}

static char *report_of(const char *command)
{
	g_autofree char *line = g_strconcat(command, " --report page.html", NULL);
	g_auto(outcome) run = scratch_run(line);

	if (run.status != 0)
		fail_msg("%s", run.errors);

	char *page = scratch_read("page.html");

	assert_false(g_regex_match_simple("<script|src=|href=|url\\(|\\b(nan|inf)\\b", page, 0, 0));
	return page;
}

static void a_plot_joins_its_points_from_left_to_right(void **state)
{
	g_autoptr(plot_type) plot =
		plot_new((struct plot_axis){"x", true}, (struct plot_axis){"y", false});
	g_autoptr(GString) svg = g_string_new(NULL);

	plot_add(plot, "line", 0, 5);
	plot_add(plot, "line", 100, 3e6);
	plot_add(plot, "line", 1, 0);
	plot_add(plot, "line", 10, 1.5e6);
	plot_write_svg(plot, svg);
	assert_contains(svg->str, "points='68.0,262.0 286.0,137.0 504.0,12.0 '");
	assert_contains(svg->str, "y='141.0'>1.5M<");
}

static void long_names_get_a_row_of_the_legend_each(void **state)
{
	g_autoptr(plot_type) plot =
		plot_new((struct plot_axis){"x", false}, (struct plot_axis){"y", false});
	g_autoptr(GString) svg = g_string_new(NULL);

	plot_add(plot, "tagging repository, queue linecutting", 1, 1);
	plot_add(plot, "short", 1, 2);
	plot_write_svg(plot, svg);
	assert_contains(svg->str, "x='95' y='326'>tagging");
	assert_contains(svg->str, "x='95' y='346'>short");
}

static void a_sweep_of_words_shows_its_table(void **state)
{
	g_autofree char *page =
		report_of("simulate --repositories 3 --items 2 --duration 10s "
	                  "--sweep layout=items,levels --sweep tagging=repository,source "
	                  "--sweep queue=fifo,in-place,linecutting");

	assert_contains(page, "<details open>");
}

static void names_stay_text_in_a_report_and_in_dot(void **state)
{
	scratch_write("trace.csv", "time,item,value\n0,<script>,1\n1,<script>,2\n2,<script>,3\n");
	scratch_write("delays.csv", "from,to,ms\nsource,\"<b>\"\"\\\",20\n");
	scratch_write("interests.csv", "repository,item,tolerance\n\"<b>\"\"\\\",<script>,0\n");

	g_autofree char *page = report_of("simulate trace.csv --scenario . --dot dot");
	g_autofree char *dot = scratch_read("dot");

	assert_contains(page, "the tree of &lt;script&gt;");
	assert_contains(page, "&lt;b&gt;&quot;\\: level 1, 0 dependents");
	assert_contains(dot, "\"source\" -> \"<b>\\\"\\\\\";");
}

static void a_sweep_is_plotted_against_its_first_number(void **state)
{
	g_autofree char *page =
		report_of("simulate --repositories 5 --items 4 --duration 10s "
	                  "--sweep tagging=repository,source --sweep send-cost=1ms,1s");

	assert_contains(page, "fidelity loss, % against send cost, ms");
	assert_contains(page, ">tagging source<");
	assert_int_equal(count_of(page, "<tr>"), 1 + 4);
}

static void findings_follow_from_the_results(void **state)
{
	g_autoptr(json_object) results = json_tokener_parse(
		"[{'cooperation': 'full', 'degree': 1, 'fidelity_loss_percent': 2},"
		" {'cooperation': 'full', 'degree': 3, 'fidelity_loss_percent': 0.25},"
		" {'cooperation': 'full', 'degree': 9, 'fidelity_loss_percent': 60},"
		" {'cooperation': 'controlled', 'degree': 9, 'fidelity_loss_percent': 1}]");
	g_autoptr(GString) finding = g_string_new(NULL);
	const struct study *study = paper_studies;

	while (!g_str_equal(study->line_key, "cooperation"))
		study++;
	study->find(study, results, finding);
	assert_string_equal(finding->str, "With --cooperation full, loss is least at degree 3 "
	                                  "(0.25%), and is 60% at degree 9.\n"
	                                  "With --cooperation controlled, loss is least at degree "
	                                  "9 (1%), and is 1% at degree 9.\n");
}

static void one_command_reports_every_experiment(void **state)
{
	g_autofree char *page =
		report_of("reproduce --repositories 6 --items 4 --duration 10s --deployments 0");
	unsigned studies = 0;

	for (; paper_studies[studies].title; studies++)
		assert_contains(page, paper_studies[studies].title);
	assert_contains(page, PLANS_STUDY_TITLE);
	studies++;
	assert_contains(page, "feeds 6 repositories");
	assert_int_equal(count_of(page, "<table>"), studies);
	assert_int_equal(count_of(page, "<svg"), 2 * studies + 5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_plot_joins_its_points_from_left_to_right),
		cmocka_unit_test(long_names_get_a_row_of_the_legend_each),
		cmocka_unit_test(a_sweep_of_words_shows_its_table),
		cmocka_unit_test(names_stay_text_in_a_report_and_in_dot),
		cmocka_unit_test(a_sweep_is_plotted_against_its_first_number),
		cmocka_unit_test(findings_follow_from_the_results),
		cmocka_unit_test(one_command_reports_every_experiment),
	};

	return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
