/* Recordings that have every observation, and replays of them. */
#include "tests/client/fixture.h"

#include <signal.h>

#define DEFINITION "--define", "total=sum(size,1h)"

static struct process *start_recording(const struct process *source)
{
	struct process *recorder =
		process_start(AT(source, "subscribe", "*", "ready", "--csv", "--repeats"));

	process_await_error(recorder, "never heard");
	return recorder;
}

static void recording_of_everything_replays_under_the_same_definition(void **state)
{
	struct process *source = fixture_source(DEFINITION);
	struct process *recorder = start_recording(source);
	struct process *plain = process_start(AT(source, "subscribe", "size"));
	g_autoptr(GString) rows = g_string_new("");

	process_await_error(plain, "never heard");
	fixture_publish(source, "size 100\nsize 100\nsize 100\nsize 200\nend 1\n");
	assert_next_line(plain, "size\t100");
	assert_next_line(plain, "size\t200");
	while (!strstr(rows->str, ",end,"))
		g_string_append_printf(rows, "%s\n", process_read_line(recorder));
	assert_contains(rows->str, ",total,");
	process_stop(plain);
	process_stop(recorder);
	process_stop(source);

	source = fixture_source(DEFINITION);
	g_auto(outcome) replayed =
		process_run(AT(source, "replay", "-", "--speed", "max"), rows->str);
	g_auto(outcome) evaluated =
		process_run(WORDS("nearcast", "trace", "-", DEFINITION), rows->str);

	assert_contains(replayed.errors, "left out \"total\"");
	assert_int_equal(replayed.status, 0);
	fixture_await_value(source, "total", "500");
	assert_true(g_str_has_suffix(evaluated.output, ",total,500\n"));
	process_stop(source);
}

static void publish_many(const struct process *source, const char *line, int count)
{
	g_autoptr(GString) lines = g_string_new("");

	for (int i = 0; i < count; i++)
		g_string_append(lines, line);
	g_auto(outcome) published = process_run(AT(source, "publish", "--keep"), lines->str);

	assert_int_equal(published.status, 0);
}

static void recorder_that_stalls_misses_nothing(void **state)
{
	enum { COUNT = 100000 };
	struct process *source = fixture_source(NULL);
	struct process *recorder = start_recording(source);

	kill(recorder->pid, SIGSTOP);
	publish_many(source, "size 1\n", COUNT);
	fixture_publish(source, "size 2\n");
	kill(recorder->pid, SIGCONT);
	assert_next_line(recorder, "time,item,value");
	for (int i = 0; i < COUNT; i++)
		assert_true(g_str_has_suffix(process_read_line(recorder), ",size,1"));
	assert_true(g_str_has_suffix(process_read_line(recorder), ",size,2"));
	process_stop(recorder);
	process_stop(source);
}

static void recorder_that_falls_too_far_behind_is_cut_off(void **state)
{
	g_autofree char *line = g_strdup_printf("%0250d 1\n", 0);
	struct process *source = fixture_source(NULL);
	struct process *recorder = start_recording(source);

	kill(recorder->pid, SIGSTOP);
	publish_many(source, line, 250000);
	kill(recorder->pid, SIGCONT);
	while (!g_str_has_suffix(process_read_line(recorder), ",NaN"))
		continue;
	process_await_error(recorder, "lost ");
	process_stop(recorder);
	process_stop(source);
}

static void repeats_need_the_source_and_no_tolerance(void **state)
{
	struct process *source = fixture_source(NULL);
	struct process *repository = fixture_repository(source);
	g_auto(outcome) relayed = process_run(AT(repository, "subscribe", "X", "--repeats"), NULL);
	g_auto(outcome) loose = process_run(AT(source, "subscribe", "X@1", "--repeats"), NULL);

	assert_contains(relayed.errors, "only an item's source");
	assert_int_equal(relayed.status, 1);
	assert_contains(loose.errors, "no tolerance");
	assert_int_equal(loose.status, 2);
	process_stop(repository);
	process_stop(source);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(recording_of_everything_replays_under_the_same_definition),
		cmocka_unit_test(recorder_that_stalls_misses_nothing),
		cmocka_unit_test(recorder_that_falls_too_far_behind_is_cut_off),
		cmocka_unit_test(repeats_need_the_source_and_no_tolerance),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
