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
	plot_write_html(plot, svg);
	assert_contains(svg->str, "points='0.00,100.00 50.00,50.00 100.00,0.00 '");
	assert_contains(svg->str, "y='50.00%' dy='4'>1.5M<");
}

static void no_two_lines_look_alike(void **state)
{
	g_autoptr(plot_type) plot =
		plot_new((struct plot_axis){"x", false}, (struct plot_axis){"y", false});
	g_autoptr(GString) html = g_string_new(NULL);

	for (int i = 0; i < 35; i++) {
		g_autofree char *name = g_strdup_printf("line %d", i);

		plot_add(plot, name, 1, i);
	}
	plot_write_html(plot, html);
	/* Once in the plot, and once in its key. */
	assert_int_equal(count_of(html->str, "'colour0 dash0'"), 2);
	assert_int_equal(count_of(html->str, "'colour7 dash3'"), 2);
	assert_int_equal(count_of(html->str, "<polyline"), 2 * 32);
	assert_contains(html->str, "3 more are only in the table");
}

static void an_idle_link_is_not_drawn_as_feeding(void **state)
{
	g_autoptr(drawing_type) drawing = drawing_new();
	g_autoptr(GString) html = g_string_new(NULL), dot = g_string_new(NULL);

	drawing_add_source(drawing, "s");
	drawing_add_link(drawing, "s", "near", 2);
	drawing_add_link(drawing, "s", "far", 0);
	drawing_add_link(drawing, "s", "unused", 0);
	drawing_add_link(drawing, "near", "far", 1);
	drawing_write_html(drawing, html);
	assert_contains(html->str, "<title>s feeds 1<");
	assert_true(g_regex_match_simple("'colour2'[^>]*><title>far ", html->str, 0, 0));
	assert_true(g_regex_match_simple("'colour7'[^>]*><title>unused ", html->str, 0, 0));
	assert_int_equal(count_of(html->str, "'link idle' x1"), 2);
	assert_true(g_regex_match_simple("'key'.*source.*1 hop.*2 hops.*no items.*carries.*idle",
	                                 html->str, 0, 0));

	drawing_write_dot(drawing, dot);
	assert_contains(dot->str, "\"s\" -> \"near\";\n\t\"s\" -> \"far\" [style=dashed];");
}

#define SMALL "--repositories 3 --items 2 --duration 10s "

static void axes_have_units(void **state)
{
	g_autofree char *by_degree = report_of("simulate " SMALL "--sweep degree=1,2");
	g_autofree char *by_rate = report_of("simulate " SMALL "--sweep bandwidth=64kbit,1Mbit");

	assert_contains(by_degree,
	                "messages, updates in the run against degree, dependents allowed");
	assert_contains(by_rate, "fidelity loss, % against bandwidth, kbit/s");
	assert_contains(by_rate, " at 64<");
}

static void settings_are_those_that_were_run(void **state)
{
	scratch_write("prices.csv", "time,item,value\n0,X,1\n1,X,2\n2,X,3\n");
	g_autofree char *swept = report_of("simulate " SMALL "--degree 7 --sweep degree=1,2");
	g_autofree char *live = report_of("run ./prices.csv --repositories 0 --speed max");

	assert_contains(swept, "Trace: synthetic. Options: --repositories=3 --items=2 "
	                       "--duration=10s. Swept: degree=1,2.");
	assert_contains(live, "Trace: prices.csv. Options: --repositories=0 --speed=max.");
}

static void runs_without_loss_give_advice_and_no_findings(void **state)
{
	g_autoptr(json_object) results =
		json_tokener_parse("[{'degree': 1, 'fidelity_loss_percent': 0}, {'degree': 2, "
	                           "'fidelity_loss_percent': 0}]");

	for (const struct study *study = paper_studies; study->title; study++) {
		g_autoptr(GString) finding = g_string_new(NULL);

		study_find(study, results, finding);
		assert_contains(finding->str, "try --tolerance-scale");
		assert_int_equal(count_of(finding->str, "\n"), 1);
	}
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
	assert_contains(page, "&lt;b&gt;&quot;\\ feeds 0<");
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
		" {'cooperation': 'controlled', 'degree': 9, 'fidelity_loss_percent': 1},"
		" {'cooperation': 'other', 'degree': 9, 'fidelity_loss_percent': 0}]");
	g_autoptr(GString) finding = g_string_new(NULL);
	const struct study *study = paper_studies;

	while (!g_str_equal(study->line_key, "cooperation"))
		study++;
	study_find(study, results, finding);
	assert_string_equal(finding->str,
	                    "With --cooperation full, loss is least at degree 3 "
	                    "(0.25%), and is 60% at degree 9.\n"
	                    "With --cooperation controlled, loss is least at degree "
	                    "9 (1%), and is 1% at degree 9.\n"
	                    "With --cooperation other, there is no loss at any degree.\n");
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
	assert_contains(page, "--queue=fifo --repositories=6 --items=4 --duration=10s. Swept: "
	                      "send-cost=0s; tagging=");
	assert_int_equal(count_of(page, "<table>"), studies);
	assert_int_equal(count_of(page, "<figure>"), 2 * studies + 5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_plot_joins_its_points_from_left_to_right),
		cmocka_unit_test(no_two_lines_look_alike),
		cmocka_unit_test(an_idle_link_is_not_drawn_as_feeding),
		cmocka_unit_test(axes_have_units),
		cmocka_unit_test(settings_are_those_that_were_run),
		cmocka_unit_test(runs_without_loss_give_advice_and_no_findings),
		cmocka_unit_test(a_sweep_of_words_shows_its_table),
		cmocka_unit_test(names_stay_text_in_a_report_and_in_dot),
		cmocka_unit_test(a_sweep_is_plotted_against_its_first_number),
		cmocka_unit_test(findings_follow_from_the_results),
		cmocka_unit_test(one_command_reports_every_experiment),
	};

	return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
