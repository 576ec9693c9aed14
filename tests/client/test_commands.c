/* The client commands, run as processes against real nodes. */
#include "formats/json/outline.h"
#include "tests/client/fixture.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void assert_ends(const char *const *words, const char *input, int status, const char *error)
{
	g_auto(outcome) ended = process_run(words, input);

	assert_contains(ended.errors, error);
	assert_int_equal(ended.status, status);
}

static void assert_prints(const char *const *words, const char *output)
{
	g_auto(outcome) ended = process_run(words, NULL);

	assert_string_equal(ended.output, output);
	assert_int_equal(ended.status, 0);
}

static void each_line_passes_through_both_pipes_at_once(void **state)
{
	struct process *source = fixture_source(NULL);
	struct process *subscriber =
		process_start(AT(source, "subscribe", "a b@0.05", "--count", "2"));
	struct process *publisher = process_start(AT(source, "publish"));

	process_await_error(subscriber, "never heard of \"a b\"");
	process_write(publisher, "a b 100.00\na b 100.");
	assert_next_line(subscriber, "a b\t100.00");
	process_write(publisher, "04\r\na b,100.05\na b 200");
	assert_next_line(subscriber, "a b\t100.05");
	g_auto(outcome) published = process_finish(publisher);
	g_auto(outcome) subscribed = process_finish(subscriber);

	assert_int_equal(published.status + subscribed.status, 0);
	assert_string_equal(subscribed.output, "");
	assert_prints(AT(source, "subscribe", "a*", "--count", "1"), "a b\t200\n");
	process_stop(source);
}

static void bad_lines_are_named_and_the_rest_published(void **state)
{
	struct process *source = fixture_source("--define", "SUM=A+B");
	g_autofree char *endless = g_strnfill(200000, 'x');
	g_autofree char *input = g_strconcat("A 1\r\n\rB abc\n", endless, " 5\nSUM 3\nB 2\n", NULL);
	g_auto(outcome) published = process_run(AT(source, "publish"), input);

	assert_int_equal(published.status, 1);
	assert_contains(published.errors, "line 3: \"abc\" is not a decimal");
	assert_contains(published.errors, "line 4: it is longer");
	assert_contains(published.errors, "line 5: ");
	assert_ends(AT(source, "publish"), "time,item,value\n0,A,9\n", 1, "nearcast replay");
	assert_ends(AT(source, "publish"), "\xff\xfe\x41", 1, "UTF-16");
	assert_prints(AT(source, "subscribe", "A", "B", "A", "--count", "2"), "A\t1\nB\t2\n");
	process_stop(source);
}

static bool has_output(const struct process *process)
{
	int unread;

	return ioctl(process->output, FIONREAD, &unread) == 0 && unread > 0;
}

static void a_signal_ends_a_subscriber_whose_reader_has_stalled(void **state)
{
	struct process *source = fixture_source(NULL);
	g_autoptr(GString) lines = g_string_new("");

	for (int i = 0; i < 20000; i++)
		g_string_append_printf(lines, "item%d 1234567\n", i);
	fixture_publish(source, lines->str);
	struct process *subscriber = process_start(AT(source, "subscribe", "*"));
	siginfo_t end = {0};

	fcntl(subscriber->output, F_SETPIPE_SZ, 4096);
	fixture_until(has_output(subscriber));
	kill(subscriber->pid, SIGTERM);
	fixture_until(!waitid(P_PID, subscriber->pid, &end, WEXITED | WNOHANG | WNOWAIT) &&
	              end.si_pid);
	g_auto(outcome) ended = process_finish(subscriber);

	assert_int_equal(ended.status, 0);
	assert_true(g_str_has_suffix(ended.output, "\t1234567\n"));
	process_stop(source);
}

static void subscribe_ends_with_its_reader_or_a_full_disk(void **state)
{
	const char *program = g_getenv("TEST_PROGRAM");
	struct process *source = fixture_source(NULL);

	fixture_publish(source, "X 1\n");
	assert_prints(WORDS("sh", "-c", "\"$0\" subscribe X --server $1 | head -n 1", program,
	                    source->listen),
	              "X\t1\n");
	assert_ends(WORDS("sh", "-c", "\"$0\" subscribe X --server $1 >/dev/full", program,
	                  source->listen),
	            NULL, 1, "cannot write the output");
	process_stop(source);
}

static void subscribe_with_a_pace_leaves_values_at_the_node(void **state)
{
	struct process *source = fixture_source(NULL);

	fixture_publish(source, "X 1\n");
	struct process *subscriber = process_start(AT(source, "subscribe", "X", "--pace", "1m"));

	assert_next_line(subscriber, "X\t1");
	fixture_publish(source, "X 2\n");
	g_auto(outcome) status = process_run(AT(source, "status", "--json"), NULL);

	assert_contains(status.output, "\"backlog\":1,");
	process_stop(subscriber);
	process_stop(source);
}

static void a_mistyped_name_in_an_expression_is_pointed_out(void **state)
{
	struct process *source = fixture_source(NULL);

	fixture_publish(source, "A 1\n");
	struct process *subscriber = process_start(AT(source, "subscribe", "=A+2*TYPO"));

	process_await_error(subscriber, "never heard of \"TYPO\"");
	assert_next_line(subscriber, "=A+2*TYPO\tNaN");
	fixture_publish(source, "TYPO 2\n");
	assert_next_line(subscriber, "=A+2*TYPO\t5");
	assert_ends(AT(source, "subscribe", "=TYPO2", "--count", "1"), NULL, 0, "\"TYPO2\"");
	assert_ends(AT(source, "subscribe", "=A+"), NULL, 2, "column 4");
	process_stop(subscriber);
	process_stop(source);
}

static void subscribe_prints_json_and_records_what_replay_takes(void **state)
{
	struct process *source = fixture_source(NULL);

	assert_prints(AT(source, "publish", "say \"a,b\"", "-.50"), "");
	assert_prints(AT(source, "publish", "dead", "nan"), "");
	g_auto(outcome) json = process_run(
		AT(source, "subscribe", "say*", "dead", "--json", "--count", "2"), NULL);
	g_auto(outcome) csv =
		process_run(AT(source, "subscribe", "dead", "say*", "--csv", "--count", "2"), NULL);

	assert_contains(json.output, "{\"item\":\"say \\\"a,b\\\"\",\"value\":-0.50,\"time\":1");
	assert_contains(json.output, "{\"item\":\"dead\",\"value\":null,\"time\":1");
	assert_true(g_str_has_prefix(csv.output, "time,item,value\n"));
	source = fixture_restart_source(source);
	assert_ends(AT(source, "replay", "-"), csv.output, 0, "replayed 2 rows");
	assert_prints(AT(source, "subscribe", "say*", "--count", "1"), "say \"a,b\"\t-.50\n");
	process_stop(source);
}

static void replay_keeps_the_pace_and_refuses_a_bad_trace_whole(void **state)
{
	const char *trace = secret_file_new("time,item,value\n0,X,1\n10,X,2\n30,X,3\n");
	const char *bad = secret_file_new("time,item,value\n0,X,7\n1,X,8\n2,X,1.2.3\n");
	struct process *source = fixture_source(NULL);
	struct process *subscriber = process_start(AT(source, "subscribe", "X"));

	process_await_error(subscriber, "never heard");
	assert_ends(AT(source, "replay", bad), NULL, 1, ":4: ");
	assert_ends(AT(source, "replay", trace, "--speed", "0"), NULL, 2, "--speed");
	gint64 start = g_get_monotonic_time();

	assert_ends(AT(source, "replay", trace, "--speed", "100"), NULL, 0, "3 rows");
	assert_true(g_get_monotonic_time() - start >= 300000);
	assert_ends(AT(source, "replay", trace, "--speed", "max"), NULL, 0, "3 rows");
	for (int i = 0; i < 6; i++)
		assert_next_line(subscriber, WORDS("X\t1", "X\t2", "X\t3")[i % 3]);
	process_stop(subscriber);
	process_stop(source);
}

static void publisher_and_subscriber_outlive_a_restart_of_the_source(void **state)
{
	struct process *source = fixture_source(NULL);
	struct process *subscriber = process_start(AT(source, "subscribe", "X@1.5"));
	struct process *publisher = process_start(AT(source, "publish"));

	process_write(publisher, "X 0\n");
	assert_next_line(subscriber, "X\t0");
	source = fixture_restart_source(source);
	assert_next_line(subscriber, "X\tNaN");
	process_await_error(subscriber, "lost 127.0.0.1:");
	process_await_error(publisher, "lost 127.0.0.1:");
	process_write(publisher, "X 0\n");
	assert_next_line(subscriber, "X\t0");
	process_kill(publisher);
	process_stop(subscriber);
	process_stop(source);
}

static void status_goes_on_from_a_repository_to_the_source(void **state)
{
	struct process *source = fixture_source("--degree", "1");
	struct process *near = fixture_repository(source, "--name", "near", "--want", "X@1");

	fixture_publish(source, "X 1\n");
	fixture_await_value(near, "X@1", "1");
	g_auto(outcome) tree = process_run(AT(near, "status"), NULL);
	g_auto(outcome) json = process_run(AT(near, "status", "--json"), NULL);
	g_autoptr(json_object) status = json_tokener_parse(json.output);
	json_object *found;

	assert_contains(tree.output, "\nsource ");
	assert_contains(tree.output, "\n└─ near ");
	assert_contains(tree.output, "  LOSS  BYTES IN  BYTES OUT\n");
	assert_true(outline_pick(status, "nodes.1.load.fidelity_loss_percent", &found));
	assert_true(outline_pick(status, "nodes.0.load.bytes_out", &found));
	assert_true(json_object_get_int64(found) > 0);
	assert_false(outline_pick(status, "nodes.0.load.uplink", &found));
	assert_true(outline_pick(status, "nodes.0.dependents.0", &found));
	assert_string_equal(json_object_get_string(found), "near");
	assert_prints(AT(source, "status", "--dot"),
	              "digraph overlay {\n\t\"source\" -> \"near\";\n}\n");
	process_stop(source);
	assert_ends(AT(near, "status"), NULL, 1, "only this repository");
	process_stop(near);
}

static void status_shows_an_uplink_as_it_was_given(void **state)
{
	struct process *source = fixture_source("--bandwidth", "1.5Mbit");
	g_auto(outcome) tree = process_run(AT(source, "status"), NULL);

	assert_contains(tree.output, "  BYTES OUT  LINK USE   UPLINK\n");
	assert_contains(tree.output, "  0.000%        0B         0B        0%  1.5Mbit\n");
	process_stop(source);
}

static void no_node_and_wrong_usage_are_told_apart(void **state)
{
	const char *trace = secret_file_new("time,item,value\n0,X,1\n");
	struct {
		char listen[32];
	} nobody;

	close(fixture_listen(nobody.listen));
	assert_ends(AT(&nobody, "publish", "X", "1"), NULL, 1, nobody.listen);
	assert_ends(AT(&nobody, "subscribe", "X"), NULL, 1, "Connection refused");
	assert_ends(AT(&nobody, "status"), NULL, 1, "check --server");
	assert_ends(AT(&nobody, "replay", trace), NULL, 1, "cannot connect");
	assert_ends(AT(&nobody, "subscribe", "X@abc"), NULL, 2, "\"abc\" is not a tolerance");
	assert_ends(AT(&nobody, "subscribe", "X", "--pace", "2m"), NULL, 2, "is not a pace");
	assert_ends(AT(&nobody, "subscribe"), NULL, 2, "at least one item");
	assert_ends(AT(&nobody, "publish", "X"), NULL, 2, "an item and a value");
	assert_ends(WORDS("nearcast", "status", "--server", "7400"), NULL, 2, "HOST:PORT");
}

static void token_comes_from_a_file_or_the_environment(void **state)
{
	const char *reader = secret_file_new("only-for-reading-0123\n");
	const char *writer = secret_file_new("only-for-writing-0123\r\n");
	struct process *source =
		fixture_source("--subscribe-token-file", reader, "--publish-token-file", writer);

	assert_ends(AT(source, "publish", "X", "1"), NULL, 1, "token");
	assert_ends(AT(source, "publish", "X", "1", "--token-file", reader), NULL, 1, "token");
	assert_prints(AT(source, "publish", "X", "2", "--token-file", writer), "");
	g_setenv("NEARCAST_TOKEN", "wrong", TRUE);
	assert_ends(AT(source, "subscribe", "X"), NULL, 1, "NEARCAST_TOKEN");
	g_setenv("NEARCAST_TOKEN", "only-for-reading-0123", TRUE);
	assert_prints(AT(source, "subscribe", "X", "--count", "1"), "X\t2\n");
	g_unsetenv("NEARCAST_TOKEN");
	process_stop(source);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_line_passes_through_both_pipes_at_once),
		cmocka_unit_test(bad_lines_are_named_and_the_rest_published),
		cmocka_unit_test(a_signal_ends_a_subscriber_whose_reader_has_stalled),
		cmocka_unit_test(subscribe_ends_with_its_reader_or_a_full_disk),
		cmocka_unit_test(subscribe_with_a_pace_leaves_values_at_the_node),
		cmocka_unit_test(a_mistyped_name_in_an_expression_is_pointed_out),
		cmocka_unit_test(subscribe_prints_json_and_records_what_replay_takes),
		cmocka_unit_test(replay_keeps_the_pace_and_refuses_a_bad_trace_whole),
		cmocka_unit_test(publisher_and_subscriber_outlive_a_restart_of_the_source),
		cmocka_unit_test(status_goes_on_from_a_repository_to_the_source),
		cmocka_unit_test(status_shows_an_uplink_as_it_was_given),
		cmocka_unit_test(no_node_and_wrong_usage_are_told_apart),
		cmocka_unit_test(token_comes_from_a_file_or_the_environment),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
