/* Streams of samples, and definitions that are worked out elsewhere. */
#include "query/relay.h"
#include "tests/query/host.h"
#include "tests/support/testing.h"

static void a_stream_has_each_sample_and_tells_other_changes_apart(void **state)
{
	g_autoptr(host_type) host = host_new();

	host_publish(host, "A 1 B 2");
	struct watch *sum = host_watch(host, "=A+B@all");
	struct watch *alert = host_watch(host, "=max(\"*\")>5@all");

	host_publish(host, "A 1 B 3 C 9");
	host_expire(host, "A");
	assert_string_equal(sum->results->str, "(3) 3 4 (NaN)");
	assert_string_equal(alert->results->str, "(0) 0 0 1 (NaN)");
}

static void an_instant_is_one_sample_unless_an_item_is_in_it_twice(void **state)
{
	g_autoptr(host_type) host = host_new();
	struct watch *sum = host_watch(host, "=A+B@all");

	queries_begin_instant(host->queries);
	host_publish(host, "A 1 B 2 A 5");
	queries_end_instant(host->queries);
	assert_string_equal(sum->results->str, "(NaN) 3 7");
}

static void give(struct host *host, struct query_input *input, const char *text)
{
	struct value value;

	value_parse(&value, text, strlen(text), NULL);
	queries_change(host->queries,
	               &(struct item_change){span_of(""), input, &value, &value, .is_sample = true},
	               host->now);
}

static void a_detached_definition_follows_the_host_alone(void **state)
{
	g_autoptr(host_type) host = host_new();

	host_define(host, "total", "=sum(\"*\")");
	host_publish(host, "A 1");
	struct watch *twice = host_watch(host, "=2*total");
	struct watch *samples = host_watch(host, "=count(total,1h)");
	struct watch *own = host_watch(host, "=sum(\"*\")");
	struct query_input *input = relay_detach(host->queries, "total", OPERATION_ITEM);

	give(host, input, "10");
	host_publish(host, "A 2");
	relay_attach(host->queries, input, false, host->now);
	host_publish(host, "A 2");
	assert_string_equal(twice->results->str, "2 20 4");
	assert_string_equal(samples->results->str, "0 1 2");
	assert_string_equal(own->results->str, "1 2");
}

static void a_gap_in_a_definition_is_one_in_all_that_sample_it(void **state)
{
	g_autoptr(host_type) host = host_new();

	host->allows_repeats = true;
	host_define(host, "far", "=X");
	host_define(host, "twice", "=2*far");
	struct query_input *input = relay_detach(host->queries, "far", OPERATION_ITEM);

	give(host, input, "1");
	struct watch *sum = host_watch(host, "=sum(twice,last 2)");
	struct watch *step = host_watch(host, "=change(far)");
	struct watch *stream = host_watch(host, "=-twice@all");

	queries_begin_instant(host->queries);
	give(host, input, "2");
	queries_change(host->queries,
	               &(struct item_change){span_of(""), input, &value_nan, &value_nan,
	                                     .follows_gap = true},
	               host->now);
	queries_end_instant(host->queries);
	give(host, input, "10");
	give(host, input, "13");
	assert_true(g_str_has_suffix(sum->results->str, " NaN 46"));
	assert_true(g_str_has_suffix(step->results->str, " NaN 3"));
	assert_string_equal(stream->results->str, "(-2) -4 ... (NaN) -20 -26");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_stream_has_each_sample_and_tells_other_changes_apart),
		cmocka_unit_test(an_instant_is_one_sample_unless_an_item_is_in_it_twice),
		cmocka_unit_test(a_detached_definition_follows_the_host_alone),
		cmocka_unit_test(a_gap_in_a_definition_is_one_in_all_that_sample_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
