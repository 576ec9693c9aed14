#include "formats/json/outline.h"
#include "tests/support/process.h"
#include "tests/traces/reading.h"

#define HEADER "time,item,value\n"
#define TRACE(input, ...) process_run(WORDS("nearcast", "trace", __VA_ARGS__), input)

static void standard_input_may_come_in_any_order(void **state)
{
	g_auto(outcome) done = TRACE("2000,18200\n1500,18152\n", "-", "--time-unit", "ms",
	                             "--scale", "0.01", "--series", "IBM");

	assert_string_equal(done.output, HEADER "1.500,IBM,181.52\n2.000,IBM,182\n");
	assert_contains(done.errors,
	                "stdin: time from column 1 (milliseconds); value from column 2");
	assert_int_equal(done.status, 0);
}

static void bad_input_prints_no_rows(void **state)
{
	g_auto(outcome) done = TRACE(HEADER "0,A,1\n1,A,x\n", "-");

	assert_string_equal(done.output, "");
	assert_contains(done.errors, "stdin:3: ");
	assert_int_equal(done.status, 1);
}

static void wrong_usage_has_its_own_status(void **state)
{
	static const char *const cases[][3] = {
		{"--from", "soon", "--from"},
		{"--scale", "x", "--scale"},
		{"--tolerance", "1", "needs --describe"},
		{"--define", "B", "NAME=EXPRESSION"},
		{"--define", "B=C+1", "no item \"C\""},
		{"--define", "A=A+1", "already has"},
		{"--define", "B=A+", "column"},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_auto(outcome) done = TRACE(HEADER "0,A,1\n", "-", cases[i][0], cases[i][1]);

		assert_contains(done.errors, cases[i][2]);
		assert_int_equal(done.status, 2);
	}
}

static void window_of_a_dated_trace_is_given_in_dates(void **state)
{
	const char *input = HEADER "2020-12-31,A,1\n2021-01-01,A,2\n2021-01-02,A,3\n";
	g_auto(outcome) cut = TRACE(input, "-", "--from", "2021-01-01", "--to", "2021-01-02");
	g_auto(outcome) refused = TRACE(input, "-", "--from", "2021");

	assert_string_equal(cut.output, HEADER "1609459200.000,A,2\n");
	assert_contains(refused.errors, "--from needs one");
}

static double figure(const char *description, const char *path)
{
	g_autoptr(json_object) document = NULL;
	json_object *found;

	assert_true(json_read(span_of(description), &document, NULL));
	assert_true(outline_pick(document, path, &found));
	return json_object_get_double(found);
}

static void description_counts_the_updates_that_a_client_would_get(void **state)
{
	g_auto(outcome) done =
		TRACE(HEADER "0,T,20\n1,T,20.15\n2,T,20.30\n3,T,20.3\n4,T,20.45\n8,T,21.45\n", "-",
	              "--describe", "--json", "--tolerance", "0.3", "--tolerance", "5%");

	assert_true(figure(done.output, "0.rows") == 6);
	assert_true(figure(done.output, "0.changes_per_second") == 0.5);
	assert_true(figure(done.output, "0.median_step") == 0.15);
	assert_true(figure(done.output, "0.largest_step") == 1);
	assert_true(figure(done.output, "0.updates@0.3") == 3);
	assert_true(figure(done.output, "0.updates@5%") == 2);
}

static void a_seed_gives_one_trace_of_cents_at_the_rate_asked_for(void **state)
{
	g_auto(outcome) first = TRACE(NULL, "--generate", "--items", "2", "--seed", "7");
	g_auto(outcome) again = TRACE(NULL, "--generate", "--items", "2", "--seed", "7");
	g_auto(outcome) other = TRACE(NULL, "--generate", "--items", "2", "--seed", "8");
	g_auto(outcome) described = TRACE(first.output, "-", "--describe", "--json");

	assert_string_equal(first.output, again.output);
	assert_string_not_equal(first.output, other.output);
	assert_contains(first.output, "\n0.000,SYN002,");
	assert_in_range(figure(described.output, "1.changes"), 60, 600);
	assert_in_range(figure(described.output, "1.median_step") * 100, 1, 3);
}

static void definitions_are_evaluated_in_the_time_of_the_trace(void **state)
{
	g_auto(outcome) done = TRACE(HEADER "100,A,1\n101,B,2\n105,A,3\n130,B,nan\n", "-",
	                             "--define", "P=10*A+B", "--define", "HIGH = P>20");
	g_auto(outcome) windowed = TRACE(HEADER "100,B,0\n101,A,1\n105,A,3\n115,B,0\n", "-",
	                                 "--define", "S=sum(A,10s)");

	assert_contains(done.output, "101.000,P,12\n");
	assert_contains(done.output, "105.000,HIGH,1\n");
	assert_contains(done.output, "130.000,P,NaN\n");
	assert_null(strstr(done.output, "100.000"));
	assert_string_equal(windowed.output, HEADER
	                    "100.000,S,0\n101.000,S,1\n105.000,S,4\n111.000,S,3\n115.000,S,0\n");
}

static void the_description_counts_the_rows_that_an_estimate_would_have(void **state)
{
	g_auto(outcome) walk = TRACE(NULL, "--generate", "--items", "1", "--duration", "30m");
	g_auto(outcome) described =
		TRACE(walk.output, "-", "--describe", "--json", "--tolerance", "0.02");
	g_auto(outcome) estimated = TRACE(walk.output, "-", "--define", "E=estimate(SYN001,0.02)");
	g_auto(outcome) counted = TRACE(estimated.output, "-", "--describe", "--json");
	double estimates = figure(described.output, "0.estimate@0.02");

	assert_true(estimates == figure(counted.output, "0.rows"));
	assert_true(estimates < figure(described.output, "0.updates@0.02"));
}

static void seconds_tick_between_rows_and_thin_out_over_years(void **state)
{
	g_auto(outcome) brief =
		TRACE(HEADER "0,A,0\n9,A,8\n99999999,A,8\n", "-", "--define", "M=twavg(A,2s)");
	g_auto(outcome) years = TRACE(HEADER "0,A,1\n1000000000,A,1\n1000000070,A,1\n", "-",
	                              "--define", "LATE=age(A)>=30");

	assert_string_equal(brief.output, HEADER "0.000,M,0\n10.000,M,4\n11.000,M,8\n");
	assert_string_equal(years.output,
	                    HEADER "0.000,LATE,0\n30.000,LATE,1\n1000000000.000,LATE,0\n"
	                           "1000000030.000,LATE,1\n1000000070.000,LATE,0\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(standard_input_may_come_in_any_order),
		cmocka_unit_test(the_description_counts_the_rows_that_an_estimate_would_have),
		cmocka_unit_test(seconds_tick_between_rows_and_thin_out_over_years),
		cmocka_unit_test(bad_input_prints_no_rows),
		cmocka_unit_test(wrong_usage_has_its_own_status),
		cmocka_unit_test(window_of_a_dated_trace_is_given_in_dates),
		cmocka_unit_test(description_counts_the_updates_that_a_client_would_get),
		cmocka_unit_test(a_seed_gives_one_trace_of_cents_at_the_rate_asked_for),
		cmocka_unit_test(definitions_are_evaluated_in_the_time_of_the_trace),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
