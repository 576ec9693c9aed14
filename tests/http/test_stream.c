#include "tests/http/web.h"
#include "tests/support/testing.h"

#include <stdlib.h>

static void publish_all(const struct process *source, const char *item, const char *const *values)
{
	for (; *values; values++)
		web_publish(source, item, *values);
}

static void assert_streams(FILE *stream, const char *item, const char *const *values)
{
	for (; *values; values++)
		assert_reading(web_read_event(stream), item, *values);
}

static void a_stream_has_the_current_value_and_then_what_breaks_the_tolerance(void **state)
{
	web_publish(*state, "T", "20");
	FILE *coarse = web_stream(*state, "item=T@0.2");
	FILE *alike = web_stream(*state, "item=T@0.2");
	FILE *exact = web_stream(*state, "item=T");

	publish_all(*state, "T", WORDS("20.15", "20.30", "nan", "20.30"));
	assert_streams(coarse, "T", WORDS("20", "20.30", "null", "20.30"));
	assert_streams(alike, "T", WORDS("20", "20.30", "null", "20.30"));
	assert_streams(exact, "T", WORDS("20", "20.15", "20.30", "null", "20.30"));
	fclose(coarse);
	fclose(alike);
	fclose(exact);
}

static void the_channel_tells_two_tolerances_apart(void **state)
{
	web_publish(*state, "X", "10");
	FILE *stream = web_stream(*state, "item=X@0.10&item=X@10%");

	assert_contains(web_read_event(stream), "\"channel\":\"X@0.10\"");
	assert_contains(web_read_event(stream), "\"channel\":\"X@10%\"");
	web_publish(*state, "X", "10.5");
	assert_contains(web_read_event(stream), "\"channel\":\"X@0.10\"");
	fclose(stream);
}

static void a_pattern_takes_in_items_that_appear_later(void **state)
{
	web_publish(*state, "EUR/USD", "1.10");
	FILE *stream = web_stream(*state, "item=EUR/*@1%&pattern=[XY]AU");

	web_publish(*state, "EUR/USD", "1.101");
	web_publish(*state, "USD/JPY", "150");
	web_publish(*state, "EUR/GBP", "0.85");
	assert_reading(web_read_event(stream), "EUR/USD", "1.10");
	assert_reading(web_read_event(stream), "EUR/GBP", "0.85");
	web_publish(*state, "XAU", "1300");
	assert_reading(web_read_event(stream), "XAU", "1300");
	fclose(stream);
}

static void an_expression_streams_as_it_was_typed(void **state)
{
	web_publish(*state, "A", "1");
	web_publish(*state, "B", "2");
	FILE *stream = web_stream(*state, "item==100*A+50*B@10");

	web_publish(*state, "A", "3");
	assert_streams(stream, "=100*A+50*B", WORDS("200", "400"));
	fclose(stream);
}

static void one_bad_subscription_refuses_the_whole_stream(void **state)
{
	assert_refused(web_get(*state, "/stream?item=X&item=X@-1"), 400, "X@-1");
	assert_refused(web_get(*state, "/stream?item="), 400, "empty");
	assert_refused(web_get(*state, "/stream?items=X"), 400, "/stream?item=");
}

static void an_old_proxy_gets_events_without_chunks(void **state)
{
	char line[256];

	web_publish(*state, "OLD", "1");
	FILE *stream = web_open(*state, "GET /stream?item=OLD HTTP/1.0\r\n\r\n");

	assert_null(strstr(web_read_head(stream)->head, "chunked"));
	assert_true(g_str_has_prefix(fgets(line, sizeof(line), stream), "retry: "));
	assert_string_equal(fgets(line, sizeof(line), stream), "\n");
	assert_true(g_str_has_prefix(fgets(line, sizeof(line), stream), "data: {"));
	fclose(stream);
}

static void a_reader_that_stalls_skips_ahead_to_the_latest_value(void **state)
{
	enum { BATCH = 100, UPDATES = 40000 };
	FILE *stream = web_stream(*state, "item=COUNT");
	FILE *publisher = web_open(*state, "");
	int events = 0;

	for (int value = 1; value <= UPDATES;) {
		g_autoptr(GString) batch = g_string_new(NULL);

		for (int i = 0; i < BATCH; i++)
			g_string_append_printf(batch,
			                       "PUT /items/COUNT" WEB_VERSION
			                       "Content-Length: 5\r\n\r\n%5d",
			                       value++);
		web_write(publisher, batch->str);
		for (int i = 0; i < BATCH; i++)
			assert_int_equal(web_read_head(publisher)->status, 204);
	}
	for (int held = 0; held < UPDATES; events++) {
		int value =
			atoi(strstr(web_read_event(stream), "\"value\":") + strlen("\"value\":"));

		assert_true(value > held);
		held = value;
	}
	assert_in_range(events, 1, UPDATES / 2);
	fclose(publisher);
	fclose(stream);
}

static void a_repository_streams_null_and_is_unhealthy_without_its_source(void **state)
{
	struct process *source = web_start(WORDS("source", "--stale-after", "500ms"));
	struct process *repository = web_start(WORDS("repository", "--join", source->listen));

	web_publish(source, "X", "1");
	FILE *stream = web_stream(repository, "item=X@1");

	assert_reading(web_read_event(stream), "X", "1");
	assert_int_equal(web_get(repository, "/healthz")->status, 200);
	process_kill(source);
	assert_reading(web_read_event(stream), "X", "null");
	assert_refused(web_get(repository, "/healthz"), 503, "not joined");
	assert_contains(web_get(repository, "/items")->body, "\"value\":null");
	assert_contains(web_get(repository, "/metrics")->body, "\nnearcast_ready 0\n");
	process_stop(repository);
	fclose(stream);
}

static void a_paced_stream_skips_to_the_latest_value(void **state)
{
	web_publish(*state, "paced", "1");
	FILE *resting = web_stream(*state, "item=paced&pace=1m");
	FILE *brisk = web_stream(*state, "item=paced&pace=10ms");

	assert_streams(resting, "paced", WORDS("1"));
	publish_all(*state, "paced", WORDS("2", "3", "nan"));
	while (!strstr(web_read_event(brisk), "null"))
		continue;
	assert_contains(web_get(*state, "/status")->body, "\"backlog\":1,");
	assert_refused(web_get(*state, "/stream?item=paced&pace=250"), 400, "is not a pace");
	fclose(resting);
	fclose(brisk);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_stream_has_the_current_value_and_then_what_breaks_the_tolerance),
		cmocka_unit_test(the_channel_tells_two_tolerances_apart),
		cmocka_unit_test(a_pattern_takes_in_items_that_appear_later),
		cmocka_unit_test(an_expression_streams_as_it_was_typed),
		cmocka_unit_test(one_bad_subscription_refuses_the_whole_stream),
		cmocka_unit_test(a_paced_stream_skips_to_the_latest_value),
		cmocka_unit_test(an_old_proxy_gets_events_without_chunks),
		cmocka_unit_test(a_reader_that_stalls_skips_ahead_to_the_latest_value),
		cmocka_unit_test(a_repository_streams_null_and_is_unhealthy_without_its_source),
	};

	return cmocka_run_group_tests(tests, web_start_source, web_stop_source);
}
