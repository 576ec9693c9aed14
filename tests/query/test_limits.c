/* The limits that the manual states, each reached as a user would reach it. */
#include "query/graph.h"
#include "query/samples.h"
#include "tests/query/host.h"
#include "tests/support/testing.h"

static char *listed(const char *before, const char *part, const char *separator, int count,
                    const char *after)
{
	GString *text = g_string_new(before);

	for (int i = 0; i < count; i++)
		g_string_append_printf(text, "%s%s", i ? separator : "", part);
	return g_string_free(g_string_append(text, after), false);
}

static void repeat_expression(struct host *host, const char *expression, int count)
{
	for (int i = 0; i < count; i++)
		host_watch(host, expression);
}

/* Adds sums that have `count` operands in all, and read no item. */
static void use_operands(struct host *host, int count)
{
	enum { MOST_IN_A_SUM = 8000 };

	for (; count > 0; count -= MOST_IN_A_SUM) {
		g_autofree char *unique_start = g_strdup_printf("=%d+", count);
		g_autofree char *sum =
			listed(unique_start, "1", "+", MIN(count, MOST_IN_A_SUM) - 1, "");

		host_watch(host, sum);
	}
}

/* A window can take only half of the room that is left, so ever smaller ones fill it. */
static void leave_room_for_samples(struct host *host, int wanted)
{
	for (int room = ALL_WINDOWS_MAX_SAMPLES, size; room > wanted; room -= size) {
		size = MIN(WINDOW_MAX_SAMPLES, (room - wanted + 1) / 2);
		g_autofree char *item = g_strdup_printf("filler%d", room);
		g_autofree char *window = g_strdup_printf("=sum(%s,last %d)", item, size);
		const struct watch *filler = host_watch(host, window);

		for (int i = 0; i < size; i++)
			host_observe(host, item, "0");
		assert_string_equal(filler->results->str, "0");
	}
}

static void expressions_in_use_have_a_limit(void **state)
{
	g_autoptr(host_type) host = host_new();

	repeat_expression(host, "=A", GRAPH_MAX_QUERIES - 1);
	struct watch *last = host_watch(host, "=A+1");

	host_assert_refuses(host, NULL, "=A+2", "the limit of 1000000 expressions");
	queries_remove(host->queries, last->query);
	host_watch(host, "=A+2");
}

static void a_refusal_for_want_of_operands_leaves_nothing_behind(void **state)
{
	static const char *const too_large[] = {"=A+B+C+D", "=A*2>B", "=avg(A+B,1s)",
	                                        "=change(A+B)", "=max(A,B,C,D)"};
	g_autoptr(host_type) host = host_new();

	host_publish(host, "A 1 B 2 C 3 D 4");
	use_operands(host, GRAPH_MAX_EDGES - 3);
	for (size_t i = 0; i < G_N_ELEMENTS(too_large); i++) {
		host_assert_refuses(host, NULL, too_large[i], "the limit of 4000000 operands");
		assert_int_equal(host->followed, 0);
	}
	assert_string_equal(host_watch(host, "=A+B+C")->latest.text, "6");
}

static void patterns_in_use_have_a_limit(void **state)
{
	g_autoptr(host_type) host = host_new();
	struct watch *last = NULL;

	for (int i = 0; i < GRAPH_MAX_PATTERNS; i++) {
		g_autofree char *expression = g_strdup_printf("=sum(\"%d/*\")", i);

		last = host_watch(host, expression);
	}
	host_assert_refuses(host, "total", "=sum(\"*\")", "the limit of 10000 patterns");
	queries_remove(host->queries, last->query);
	host_define(host, "total", "=sum(\"*\")");
}

static void one_expression_has_limits_on_patterns_and_sensors(void **state)
{
	g_autoptr(host_type) host = host_new();
	g_autofree char *patterns = listed("=", "sum(\"*\")", "+", 100, "");
	g_autofree char *more_patterns = listed("=", "sum(\"*\")", "+", 101, "");
	g_autofree char *sensors = listed("=fuse(", "sensor(A,1)", ",", 64, ")");
	g_autofree char *more_sensors = listed("=fuse(", "sensor(A,1)", ",", 65, ")");

	host_publish(host, "A 2");
	assert_string_equal(host_watch(host, patterns)->latest.text, "200");
	assert_string_equal(host_watch(host, sensors)->latest.text, "2");
	host_assert_refuses(host, NULL, more_patterns, "the limit of 100 patterns");
	host_assert_refuses(host, NULL, more_sensors, "65 sensors, and the limit is 64");
}

static void a_chain_of_definitions_has_a_limit(void **state)
{
	g_autoptr(host_type) host = host_new();

	for (int i = 1; i <= GRAPH_MAX_HEIGHT; i++) {
		g_autofree char *name = g_strdup_printf("D%d", i);
		g_autofree char *expression = g_strdup_printf("=D%d+1", i - 1);

		host_define(host, name, expression);
	}
	host_publish(host, "D0 5");
	assert_string_equal(host_watch(host, "=D1000")->latest.text, "1005");
	host_assert_refuses(host, "D1001", "=D1000+1", "the limit of 1000");
}

static void a_large_window_runs_out_of_room_before_a_small_one(void **state)
{
	g_autoptr(host_type) host = host_new();
	struct watch *large = host_watch(host, "=count(A,last 1000)");
	struct watch *small = host_watch(host, "=sum(B,last 3)");

	leave_room_for_samples(host, 100);
	for (int i = 0; i < 100; i++)
		host_publish(host, "A 1");
	host_publish(host, "B 1 B 2 B 3 B 4");
	assert_string_equal(small->results->str, "0 1 3 6 9");
	assert_string_equal(large->latest.text, "NaN");
}

static void a_window_holds_a_million_samples_and_no_more(void **state)
{
	struct sample_room room = {0};
	struct samples *samples =
		samples_new(OPERATION_SUM, (struct window_size){.length = SECOND}, &room);

	for (nanos now = 0; now <= WINDOW_MAX_SAMPLES; now++) {
		assert_true(samples_are_complete(samples));
		samples_advance(samples, now);
		samples_add(samples, &(struct decimal){.word = 1}, NULL);
	}
	assert_false(samples_are_complete(samples));
	assert_int_equal(room.held, 0);
	samples_free(samples);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(expressions_in_use_have_a_limit),
		cmocka_unit_test(a_refusal_for_want_of_operands_leaves_nothing_behind),
		cmocka_unit_test(patterns_in_use_have_a_limit),
		cmocka_unit_test(one_expression_has_limits_on_patterns_and_sensors),
		cmocka_unit_test(a_chain_of_definitions_has_a_limit),
		cmocka_unit_test(a_large_window_runs_out_of_room_before_a_small_one),
		cmocka_unit_test(a_window_holds_a_million_samples_and_no_more),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
