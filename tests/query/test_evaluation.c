/* Arithmetic, alerts, patterns and definitions, each on a short series of values. */
#include "tests/query/host.h"
#include "tests/support/testing.h"

static void assert_equals(const char *expression, const char *expected)
{
	g_autoptr(host_type) host = host_new();

	assert_string_equal(host_watch(host, expression)->latest.text, expected);
}

static void assert_yields(const char *expression, const char *observations, const char *results)
{
	g_autoptr(host_type) host = host_new();
	struct watch *watch = host_watch(host, expression);

	host_publish(host, observations);
	assert_string_equal(watch->results->str, results);
}

static void sums_and_products_are_exact(void **state)
{
	assert_equals("=1.7-1.4", "0.3");
	assert_equals("=0.1+0.2==0.3", "1");
	assert_equals("=100*101.10+50*33.33", "11776.5");
	assert_equals("=9007199254740993-9007199254740992", "1");
	assert_equals("=18446744073709551615*18446744073709551615",
	              "340282366920938463426481119284349108225");
	assert_equals("=1e300+1e-300-1e300", "1e-300");
	assert_equals("=-2*-3-abs(1-5)/8", "5.5");
}

static void quotients_and_long_results_round_half_to_even(void **state)
{
	assert_equals("=200/3", "66.666666666666666667");
	assert_equals("=-1/3000", "-0.000333333333333333333");
	assert_equals("=2.000000000000000001/2", "1");
	assert_equals("=2.000000000000000003/-2", "-1.000000000000000002");
	assert_equals("=2e40/3", "6666666666666666666666666666666666666666.6666666667");
	assert_equals("=(2e30+3e-18)/2", "1000000000000000000000000000000.000000000000000002");
	assert_equals("=1e50+5", "1e50");
	assert_equals("=1e50+15-1e50", "15");
	assert_equals("=(1e50+15)*1-1e50", "20");
	assert_equals("=-1e-300/3", "-3.33333333333333333e-301");
}

static void what_cannot_be_computed_is_nan(void **state)
{
	assert_equals("=1/0", "NaN");
	assert_equals("=1e200*1e200", "NaN");
	assert_equals("=1e-200*1e-200", "0");
	assert_equals("=0*MISSING", "NaN");
	assert_equals("=1 or MISSING", "NaN");
	assert_yields("=A/B", "A 1 B 4 B 0 B 2 A nan A 3", "NaN 0.25 NaN 0.5 NaN 1.5");
}

static void a_running_sum_does_not_drift(void **state)
{
	assert_yields("=A+B", "A 0.1 B 0.2 A 1e300 A 1e-300 A 0.1", "NaN 0.3 1e300 0.2 0.3");
}

static void an_item_that_occurs_twice_causes_no_glitch(void **state)
{
	assert_yields("=A-abs(abs(A))", "A 1 A 2 A 3", "NaN 0");
	assert_yields("=A*A+A", "A 1 A 2 A 3", "NaN 2 6 12");
	assert_yields("=A>5 or A<=5", "A 1 A 9 A 5", "NaN 1");
	assert_yields("=min(A,A,4)+max(A,A,4)", "A 1 A 9 A 2", "NaN 5 13 6");
}

static void an_alert_flips_exactly_at_its_threshold(void **state)
{
	const char *prices = "A 299 A 300 A 300.01 A 300.00 A 1 A nan A 400";

	assert_yields("=A>300", prices, "NaN 0 1 0 NaN 1");
	assert_yields("=300<=A", prices, "NaN 0 1 0 NaN 1");
	assert_yields("=A==3*100", prices, "NaN 0 1 0 1 0 NaN 0");
	assert_yields("=A>1/0", prices, "NaN");
}

static void an_item_that_only_alerts_read_is_up_to_date_for_a_new_reader(void **state)
{
	g_autoptr(host_type) host = host_new();
	struct watch *far = host_watch(host, "=A>300");

	host_publish(host, "A 1 A 2");
	struct watch *near = host_watch(host, "=A>1.5");

	host_publish(host, "A 3");
	struct watch *sum = host_watch(host, "=sum(\"*\")");

	host_publish(host, "A 4");
	queries_remove(host->queries, sum->query);
	host_publish(host, "A 5");
	struct watch *step = host_watch(host, "=change(A)");

	host_publish(host, "A 7");
	assert_string_equal(far->results->str, "NaN 0");
	assert_string_equal(near->results->str, "1");
	assert_string_equal(sum->results->str, "3 4");
	assert_string_equal(step->results->str, "0 2");
}

static void alerts_are_exact_at_any_size(void **state)
{
	assert_yields("=A>1", "A 0 A 1 A 1.0000000000000000001 A 0.9999999999999999999 A 1e30",
	              "NaN 0 1 0 1");
	assert_yields("=A>1e30", "A 1 A 1e30 A 2e30 A 1e29 A -1e40", "NaN 0 1 0");
	assert_yields("=A<-1e-30", "A 1 A 0 A -1e-29 A -1e-31 A -1", "NaN 0 1 0 1");
	assert_yields("=A==2", "A 1 A 3 A 1 A 2 A 3", "NaN 0 1 0");
	assert_yields("=(A>1)>0.5", "A 0 A 2 A 0", "NaN 0 1 0");
}

static void a_pattern_takes_in_items_as_they_appear(void **state)
{
	const char *rooms = "room/a 20 hall 5 room/b 23 room/a 26 room/b nan room/b 1";

	assert_yields("=sum(\"room/*\")", rooms, "NaN 20 43 49 NaN 27");
	assert_yields("=count(\"room/?\")", rooms, "0 1 2 NaN 2");
	assert_yields("=avg(\"room/[ab]\")", rooms, "NaN 20 21.5 24.5 NaN 13.5");
	assert_yields("=max(\"*\")-min(\"*\")", rooms, "NaN 0 15 18 21 NaN 25");
}

static void a_star_is_a_pattern_only_alone_in_an_aggregate(void **state)
{
	assert_yields("=sum(A*B)", "A 2 AxB 100 B 3", "NaN 6");
	assert_yields("=\"A*B\"+1", "AxB 100 A*B 3", "NaN 4");
	assert_yields("=max(\"A\\*B\",last 2)", "AxB 100 A*B 3", "NaN 3");
}

static void a_pattern_follows_no_item(void **state)
{
	g_autoptr(host_type) host = host_new();
	struct watch *range = host_watch(host, "=max(\"*\")-min(\"*\")");

	host_publish(host, "A 1 B 2 C 4.0 D 4");
	host_delete(host, "C");
	host_delete(host, "D");
	assert_string_equal(range->results->str, "NaN 0 1 3 1");
	assert_int_equal(host->followed, 0);
}

static void a_subexpression_is_shared_until_its_last_reader_leaves(void **state)
{
	g_autoptr(host_type) host = host_new();
	struct watch *first = host_watch(host, "=sum(A,1h)");

	host_publish(host, "A 1 A 2 B 10");
	struct watch *second = host_watch(host, "=B + SUM( A, 60m )");

	queries_remove(host->queries, first->query);
	host_publish(host, "A 3");
	assert_string_equal(second->results->str, "13 16");
	queries_remove(host->queries, second->query);
	assert_int_equal(host->followed, 0);
	assert_true(queries_deadline(host->queries) == NEVER);
	assert_string_equal(host_watch(host, "=sum(A,1h)")->latest.text, "0");
}

static void a_definition_reads_like_an_item(void **state)
{
	g_autoptr(host_type) host = host_new();

	host_define(host, "total", "=sum(\"*\")");
	host_define(host, "my share", "=A/total");
	struct watch *alert = host_watch(host, "=\"my share\">0.5");
	struct watch *seen = host_watch(host, "=count(total,1h)");

	host_publish(host, "A 1 B 3 B 3 A 9");
	assert_string_equal(alert->results->str, "NaN 1 0 1");
	assert_string_equal(seen->results->str, "0 1 2 3 4");
}

static void definitions_cannot_go_in_a_circle(void **state)
{
	g_autoptr(host_type) host = host_new();

	host_assert_refuses(host, "A", "=avg(A,1m)", "\"A\" is defined in terms of itself");
	host_define(host, "A", "=B+1");
	host_assert_refuses(host, "B", "=A+1", "\"B\" is read before it is defined");
	host_assert_refuses(host, "A", "=2", "\"A\" is defined twice");
}

static void a_comparison_is_no_definition(void **state)
{
	g_autoptr(host_type) host = host_new();

	host_assert_refuses(host, "A>", "=2", "half a comparison");
	host_assert_refuses(host, "=A", "=2", "cannot start with \"=\"");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sums_and_products_are_exact),
		cmocka_unit_test(quotients_and_long_results_round_half_to_even),
		cmocka_unit_test(what_cannot_be_computed_is_nan),
		cmocka_unit_test(a_running_sum_does_not_drift),
		cmocka_unit_test(an_item_that_occurs_twice_causes_no_glitch),
		cmocka_unit_test(an_alert_flips_exactly_at_its_threshold),
		cmocka_unit_test(an_item_that_only_alerts_read_is_up_to_date_for_a_new_reader),
		cmocka_unit_test(alerts_are_exact_at_any_size),
		cmocka_unit_test(a_pattern_takes_in_items_as_they_appear),
		cmocka_unit_test(a_star_is_a_pattern_only_alone_in_an_aggregate),
		cmocka_unit_test(a_pattern_follows_no_item),
		cmocka_unit_test(a_subexpression_is_shared_until_its_last_reader_leaves),
		cmocka_unit_test(a_definition_reads_like_an_item),
		cmocka_unit_test(definitions_cannot_go_in_a_circle),
		cmocka_unit_test(a_comparison_is_no_definition),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
