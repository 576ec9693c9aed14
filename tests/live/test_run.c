/* `nearcast run`, with real processes. */
#include "tests/lab/scratch.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define SMALL_RUN "nearcast", "run", "--repositories", "2", "--clients", "4"

static json_object *results_of(const char *const *words)
{
	g_auto(outcome) run = process_run(words, NULL);

	if (run.status != 0)
		fail_msg("%s", run.errors);
	return json_tokener_parse(run.output);
}

static double number_at(json_object *results, const char *pointer)
{
	json_object *number;

	assert_int_equal(json_pointer_get(results, pointer, &number), 0);
	return json_object_get_double(number);
}

static void a_chain_ends_with_every_copy_right_under_either_tagging(void **state)
{
	for (const char *const *tagging = WORDS("repository", "source"); *tagging; tagging++) {
		g_autoptr(json_object) results =
			results_of(WORDS(SMALL_RUN, "--tagging", *tagging, "--layout", "levels",
		                         "--degree", "1", "--speed", "max", "--json"));

		assert_int_equal(number_at(results, "/settled_violations"), 0);
		assert_int_equal(number_at(results, "/by_level/1/level"), 2);
		assert_int_equal(number_at(results, "/by_level/1/copies"), 20);
		assert_true(number_at(results, "/messages") > 0);
		assert_in_range(number_at(results, "/client_deliveries"), 1,
		                number_at(results, "/client_deliveries_unfiltered") / 2);
	}
}

static void each_source_takes_its_own_items(void **state)
{
	g_autoptr(json_object) results =
		results_of(WORDS(SMALL_RUN, "--sources", "3", "--speed", "max", "--json"));

	assert_int_equal(number_at(results, "/settled_violations"), 0);
	assert_int_equal(number_at(results, "/by_level/0/copies"), 40);
	assert_true(number_at(results, "/nodes/0/load/updates_in") > 0);
	assert_true(number_at(results, "/nodes/2/load/updates_in") > 0);
	assert_int_equal(number_at(results, "/nodes/2/level"), 0);
	assert_int_equal(number_at(results, "/nodes/4/level"), 1);
}

/* X takes steps of 1, so the jump to 100 breaks every tolerance, and no other row breaks any. */
static void first_values_are_free_and_repeats_are_saved(void **state)
{
	scratch_write("trace.csv",
	              "time,item,value\n0,X,1\n1,X,2\n2,X,1\n3,X,1\n4,X,100\n5,X,100\n");
	g_autoptr(json_object) results = results_of(
		WORDS(SMALL_RUN, "trace.csv", "--stringent", "0", "--speed", "100", "--json"));

	assert_int_equal(number_at(results, "/updates"), 5);
	assert_int_equal(number_at(results, "/messages"), 2);
	assert_int_equal(number_at(results, "/client_deliveries"), 4);
	assert_int_equal(number_at(results, "/client_deliveries_unfiltered"), 20);
	assert_int_equal(number_at(results, "/by_tolerance/0/copies"), 4);
}

/* The only change is under way for longer than the run. A slow machine can only add to that. */
static void a_scenario_delays_updates_and_the_drain_waits_for_them(void **state)
{
	scratch_write("delays.csv", "from,to,ms\nsource,far,300\n");
	scratch_write("interests.csv", "repository,item,tolerance\nfar,X,0.5\n");
	scratch_write("trace.csv", "time,item,value\n0,X,1\n0,X,2\n0.2,X,2\n");
	g_autoptr(json_object) results = results_of(
		WORDS("nearcast", "run", "trace.csv", "--scenario", ".", "--speed", "2", "--json"));

	assert_true(number_at(results, "/fidelity_loss_percent") > 25);
	assert_int_equal(number_at(results, "/messages"), 1);
	assert_int_equal(number_at(results, "/settled_violations"), 0);
}

/* Nearly every change is still under way when the next comes. A slow machine only adds to that. */
static void the_nodes_report_a_loss_of_their_own(void **state)
{
	g_autoptr(GString) rows = g_string_new("time,item,value\n");

	for (int row = 0; row <= 10; row++)
		g_string_append_printf(rows, "%d,X,%d\n", row, row);
	scratch_write("delays.csv", "from,to,ms\nsource,far,1500\n");
	scratch_write("interests.csv", "repository,item,tolerance\nfar,X,0.5\n");
	scratch_write("trace.csv", rows->str);
	g_autoptr(json_object) results = results_of(WORDS(
		"nearcast", "run", "trace.csv", "--scenario", ".", "--speed", "10", "--json"));

	assert_in_range(number_at(results, "/reported_loss_percent"), 25, 100);
}

static void every_change_is_sent_on_request_and_judged_by_the_tolerance(void **state)
{
	scratch_write("delays.csv", "from,to,ms\nsource,near,0\n");
	scratch_write("interests.csv", "repository,item,tolerance\nnear,X,50\n");
	scratch_write("trace.csv", "time,item,value\n0,X,1\n0.1,X,2\n");
	g_autoptr(json_object) results = results_of(WORDS(
		"nearcast", "run", "trace.csv", "--scenario", ".", "--every-change", "--json"));

	assert_int_equal(number_at(results, "/messages"), 1);
	assert_true(number_at(results, "/fidelity_loss_percent") == 0);
}

/* A packet of 70 bytes takes 70 ms at 8 kbit/s. A slow machine can only add to that. */
static void a_scenario_imposes_its_uplinks(void **state)
{
	scratch_write("delays.csv", "from,to,ms\nsource,near,0\n");
	scratch_write("interests.csv", "repository,item,tolerance\nnear,X,0.5\n");
	scratch_write("uplinks.csv", "node,rate\nsource,8kbit\n");
	scratch_write("trace.csv", "time,item,value\n0,X,1\n0,X,2\n0.2,X,2\n");
	g_autoptr(json_object) results =
		results_of(WORDS("nearcast", "run", "trace.csv", "--scenario", ".", "--send-cost",
	                         "0s", "--speed", "1", "--json"));

	assert_int_equal(remove("uplinks.csv"), 0);
	assert_true(number_at(results, "/fidelity_loss_percent") > 15);
	assert_int_equal(number_at(results, "/settled_violations"), 0);
}

static void it_tells_its_speed_and_shows_the_overlay_in_text_and_in_a_report(void **state)
{
	scratch_write("trace.csv", "time,item,value\n0,X,1\n0.01,X,2\n");
	g_auto(outcome) run =
		process_run(WORDS(SMALL_RUN, "trace.csv", "--report", "report.html"), NULL);

	assert_int_equal(run.status, 0);
	assert_contains(run.errors,
	                "2 rows of 1 item, to 4 clients of 2 repositories, at --speed 1 ");
	assert_contains(run.output, "r2");
	assert_contains(run.output, "client_deliveries_unfiltered");
	g_autofree char *page = scratch_read("report.html");

	assert_contains(page, "Loss by level");
	assert_contains(page, ">r2<");
}

static void wrong_usage_is_explained(void **state)
{
	g_auto(outcome) both = process_run(WORDS(SMALL_RUN, "--scenario", "."), NULL);
	g_auto(outcome) no_room = process_run(WORDS(SMALL_RUN, "--degree", "0"), NULL);
	g_auto(outcome) no_port = process_run(WORDS(SMALL_RUN, "--http", "127.0.0.1:99999"), NULL);
	g_auto(outcome) exposed = process_run(WORDS(SMALL_RUN, "--http", "0.0.0.0:0"), NULL);

	assert_int_equal(both.status, 2);
	assert_contains(both.errors, "--repositories has no effect");
	assert_int_equal(no_room.status, 2);
	assert_contains(no_room.errors, "--degree");
	assert_int_equal(no_port.status, 2);
	assert_contains(no_port.errors, "99999");
	assert_int_equal(exposed.status, 2);
	assert_contains(exposed.errors, "only on loopback");
}

static void a_node_that_cannot_start_is_explained(void **state)
{
	struct process *holder =
		process_start_node(WORDS("nearcast", "source", "--listen", "127.0.0.1:0"));
	g_auto(outcome) run = process_run(WORDS(SMALL_RUN, "--http", holder->listen), NULL);

	assert_int_equal(run.status, 1);
	assert_contains(run.errors, holder->listen);
	process_stop(holder);
}

/* The dashboard is announced once every node is up. */
static struct process *start_long_run(void)
{
	struct process *run =
		process_start(WORDS(SMALL_RUN, "--speed", "1", "--http", "127.0.0.1:0"));

	process_await_error(run, "the dashboard is at http://127.0.0.1:");
	return run;
}

/* Orphans come to this process. Returns how many there were, once all have ended. */
static int orphans_ended(void)
{
	int count = 0;

	while (wait(NULL) > 0)
		count++;
	assert_int_equal(errno, ECHILD);
	return count;
}

static void an_interrupted_run_ends_its_nodes(void **state)
{
	struct process *run = start_long_run();

	kill(run->pid, SIGINT);
	g_auto(outcome) ended = process_finish(run);

	assert_int_equal(ended.status, 1);
	assert_int_equal(orphans_ended(), 0);
}

static void a_node_that_dies_ends_the_run(void **state)
{
	struct process *run = start_long_run();
	g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/children", run->pid, run->pid);
	g_autofree char *children = NULL;

	assert_true(g_file_get_contents(path, &children, NULL, NULL));
	assert_true(atoi(children) > 0);
	kill(atoi(children), SIGKILL);
	g_auto(outcome) ended = process_finish(run);

	assert_int_equal(ended.status, 1);
	assert_string_equal(ended.output, "");
	assert_int_equal(orphans_ended(), 0);
}

static void a_killed_run_takes_its_nodes_along(void **state)
{
	process_kill(start_long_run());
	assert_int_equal(orphans_ended(), 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_chain_ends_with_every_copy_right_under_either_tagging),
		cmocka_unit_test(each_source_takes_its_own_items),
		cmocka_unit_test(first_values_are_free_and_repeats_are_saved),
		cmocka_unit_test(a_scenario_delays_updates_and_the_drain_waits_for_them),
		cmocka_unit_test(the_nodes_report_a_loss_of_their_own),
		cmocka_unit_test(a_scenario_imposes_its_uplinks),
		cmocka_unit_test(every_change_is_sent_on_request_and_judged_by_the_tolerance),
		cmocka_unit_test(it_tells_its_speed_and_shows_the_overlay_in_text_and_in_a_report),
		cmocka_unit_test(wrong_usage_is_explained),
		cmocka_unit_test(a_node_that_cannot_start_is_explained),
		cmocka_unit_test(an_interrupted_run_ends_its_nodes),
		cmocka_unit_test(a_node_that_dies_ends_the_run),
		cmocka_unit_test(a_killed_run_takes_its_nodes_along),
	};

	prctl(PR_SET_CHILD_SUBREAPER, 1);
	return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
