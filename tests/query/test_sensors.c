/* The functions for sensors: windows over time, hysteresis and age. */
#include "tests/query/host.h"
#include "tests/support/testing.h"

#define MINUTE (60 * SECOND)

static void a_value_counts_for_as_long_as_it_lasts(void **state)
{
	g_autoptr(host_type) host = host_new();

	host_publish(host, "T -20");
	const struct watch *mean = host_watch(host, "=twavg(T,1h)");
	const struct watch *least = host_watch(host, "=twmin(T,1h)");

	host_wait(host, 59 * MINUTE);
	host_publish(host, "T 0 T 0 T 0");
	host_wait(host, MINUTE);
	assert_string_equal(mean->latest.text, "-19.666666666666666667");
	host_wait(host, 59 * MINUTE - 1);
	assert_string_equal(least->results->str, "-20");
	host_wait(host, 1);
	assert_string_equal(least->results->str, "-20 0");
	assert_string_equal(mean->latest.text, "0");
	assert_int_equal(queries_deadline(host->queries), NEVER);
}

static void an_average_is_worked_out_at_each_input_and_each_second(void **state)
{
	g_autoptr(host_type) host = host_new();
	const struct watch *mean = host_watch(host, "=twavg(A,2s)");

	host_publish(host, "A 0");
	host_wait(host, 10 * SECOND);
	host_publish(host, "A 8");
	host_wait(host, SECOND / 4);
	host_publish(host, "A 8");
	host_wait(host, MINUTE);
	assert_string_equal(mean->results->str, "NaN 0 1 4 8");
}

static void the_time_without_a_number_is_left_out(void **state)
{
	g_autoptr(host_type) host = host_new();
	const struct watch *mean = host_watch(host, "=twavg(A,1m)");

	host_publish(host, "A 10");
	host_wait(host, 10 * SECOND);
	host_delete(host, "A");
	host_wait(host, 20 * SECOND);
	assert_string_equal(mean->results->str, "NaN 10 NaN");
	host_publish(host, "A 20");
	host_wait(host, 30 * SECOND);
	assert_string_equal(mean->latest.text, "17.5");
}

static void a_block_starts_with_the_value_that_was_in_force(void **state)
{
	g_autoptr(host_type) host = host_new();

	host_publish(host, "A 6");
	const struct watch *mean = host_watch(host, "=twavg(A,every 1m)");

	host_wait(host, 80 * SECOND);
	host_publish(host, "A 3");
	host_wait(host, 10 * MINUTE);
	assert_string_equal(mean->results->str, "6 4 3");
}

static void a_huge_value_leaves_no_trace_in_an_average(void **state)
{
	g_autoptr(host_type) host = host_new();
	const struct watch *mean = host_watch(host, "=twavg(A,2s)");

	host_publish(host, "A 1e300");
	host_wait(host, SECOND);
	host_publish(host, "A 1e-300");
	host_wait(host, SECOND);
	host_publish(host, "A 3e-300");
	host_wait(host, SECOND);
	assert_string_equal(mean->latest.text, "2e-300");
}

static void a_window_without_room_for_a_change_is_nan_until_that_has_left(void **state)
{
	g_autoptr(host_type) host = host_new();
	const struct watch *mean = host_watch(host, "=twavg(A,10s)");

	host_publish(host, "A 1");
	host_wait(host, SECOND);
	host->is_full = true;
	host_publish(host, "A 2");
	host_wait(host, MINUTE);
	assert_string_equal(mean->results->str, "NaN 1 NaN 2");
}

static void ticks_of_many_windows_come_in_slices(void **state)
{
	enum { WINDOWS = 2000, BUDGET = 1000 };
	g_autoptr(host_type) host = host_new_with_budget(BUDGET);
	const struct watch *last = NULL;

	host_publish(host, "A 0");
	for (int i = 0; i < WINDOWS; i++) {
		g_autofree char *text = g_strdup_printf("=twavg(A,%ds)", 10 + i);

		last = host_watch(host, text);
	}
	host_settle(host);
	host->now += SECOND;
	host_publish(host, "A 2");
	host_settle(host);
	host->work.most_spent = 0;
	queries_advance(host->queries, host->now += SECOND);
	host_settle(host);
	assert_string_equal(last->latest.text, "1");
	assert_in_range(host->work.most_spent, BUDGET, 3 * BUDGET);
}

static void hysteresis_flips_only_past_a_threshold(void **state)
{
	g_autoptr(host_type) host = host_new();
	const struct watch *alert = host_watch(host, "=hysteresis(L,95,100)");

	host_publish(host, "L 95 L 100");
	assert_string_equal(alert->results->str, "NaN 0");
	host_publish(host, "L 100.00000000000000000000001 L 99 L 102 L 95 L nan L 98");
	assert_string_equal(alert->results->str, "NaN 0 1 NaN 1");
	host_publish(host, "L 94.99999999999999999999999 L 100");
	assert_string_equal(alert->results->str, "NaN 0 1 NaN 1 0");
}

static void thresholds_may_move_but_not_cross(void **state)
{
	g_autoptr(host_type) host = host_new();

	host_publish(host, "T 21 low 19 high 20");
	const struct watch *alert = host_watch(host, "=hysteresis(T,low,high)");

	host_publish(host, "low 22 high 23");
	assert_string_equal(alert->results->str, "1 NaN 0");
}

static void age_counts_from_the_last_publish_even_before_anyone_asked(void **state)
{
	g_autoptr(host_type) host = host_new();

	host_wait(host, SECOND / 3);
	host_publish(host, "A 1");
	host_wait(host, 6 * SECOND - 1);
	const struct watch *age = host_watch(host, "=age(A)");

	host_wait(host, 1);
	host_publish(host, "A 1");
	host_wait(host, 2 * SECOND);
	assert_string_equal(age->results->str, "5 6 0 1 2");
}

static void age_outlasts_the_value_but_not_the_item(void **state)
{
	g_autoptr(host_type) host = host_new();
	const struct watch *age = host_watch(host, "=age(A)");

	host_publish(host, "A 1");
	host_wait(host, SECOND);
	host_expire(host, "A");
	host_wait(host, SECOND);
	host_publish(host, "A nan");
	host_delete(host, "A");
	assert_string_equal(age->results->str, "NaN 0 1 2 0 NaN");
	assert_int_equal(queries_deadline(host->queries), NEVER);
}

static void a_mistaken_call_is_refused_with_its_cause(void **state)
{
	static const char *const mistakes[][2] = {
		{"=twavg(A)", "twavg is written like twavg(A, 1h)"},
		{"=twmax(A,20)", "twmax is written like"},
		{"=twmin(A,last 5)", "twmin goes by time"},
		{"=hysteresis(A,100,95)", "column 15: the lower threshold comes first"},
		{"=hysteresis(A,-1,-2)", "the lower threshold comes first"},
		{"=hysteresis(A,95)", "hysteresis is written like"},
		{"=age(A+B)", "age takes one item's name"},
		{"=age(total)", "\"total\" is a definition"},
		{"=estimate(A)", "estimate is written like estimate(A, 0.5)"},
		{"=estimate(A,0.0)", "column 13: an estimate's tolerance is a number above 0"},
		{"=estimate(A,-1)", "a number above 0"},
		{"=estimate(A,B)", "a number above 0"},
		{"=estimate(A,1,2)", "expected \")\""},
	};
	g_autoptr(host_type) host = host_new();

	host_define(host, "total", "=A+B");
	for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++)
		host_assert_refuses(host, NULL, mistakes[i][0], mistakes[i][1]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_value_counts_for_as_long_as_it_lasts),
		cmocka_unit_test(an_average_is_worked_out_at_each_input_and_each_second),
		cmocka_unit_test(the_time_without_a_number_is_left_out),
		cmocka_unit_test(a_block_starts_with_the_value_that_was_in_force),
		cmocka_unit_test(a_huge_value_leaves_no_trace_in_an_average),
		cmocka_unit_test(a_window_without_room_for_a_change_is_nan_until_that_has_left),
		cmocka_unit_test(ticks_of_many_windows_come_in_slices),
		cmocka_unit_test(hysteresis_flips_only_past_a_threshold),
		cmocka_unit_test(thresholds_may_move_but_not_cross),
		cmocka_unit_test(age_counts_from_the_last_publish_even_before_anyone_asked),
		cmocka_unit_test(age_outlasts_the_value_but_not_the_item),
		cmocka_unit_test(a_mistaken_call_is_refused_with_its_cause),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
