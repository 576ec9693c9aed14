/* `nearcast poll`, against a web server that the test plays. */
#include "base/span.h"
#include "tests/client/fixture.h"

#include <sys/socket.h>
#include <unistd.h>
#include <zlib.h>

/* The test is the web server, and answers each request in its turn. */
struct fixture {
	struct process *source;
	struct process *subscriber;
	int listener;
	int caller;
	char url[64];
	char request[4096];
};

static int set_up(void **state)
{
	struct fixture *fixture = *state = g_new0(struct fixture, 1);
	char address[32];

	fixture->listener = fixture_listen(address);
	setsockopt(fixture->listener, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 60},
	           sizeof(struct timeval));
	g_snprintf(fixture->url, sizeof(fixture->url), "http://%s/q?key=hush", address);
	g_setenv("no_proxy", "127.0.0.1", TRUE);
	fixture->source = fixture_source(NULL);
	fixture->subscriber = process_start(AT(fixture->source, "subscribe", "ready", "p/*"));
	process_await_error(fixture->subscriber, "never heard");
	return 0;
}

static int tear_down(void **state)
{
	struct fixture *fixture = *state;

	process_stop(fixture->subscriber);
	process_stop(fixture->source);
	close(fixture->listener);
	g_free(fixture);
	return 0;
}

#define start_poll(fixture, ...)                                                      \
	process_start(AT((fixture)->source, "poll", (fixture)->url, "--prefix", "p/", \
	                 "--min-interval", "5ms", "--stale-after", "1m", ##__VA_ARGS__))

static void take_request(struct fixture *fixture)
{
	fixture->caller = accept(fixture->listener, NULL, NULL);
	memset(fixture->request, 0, sizeof(fixture->request));
	for (size_t length = 0; !strstr(fixture->request, "\r\n\r\n"); length++)
		assert_int_equal(read(fixture->caller, fixture->request + length, 1), 1);
}

/* `status` may go on with headers. Only the closing of the connection ends the body. */
static void answer_bytes(struct fixture *fixture, const char *status, struct span body)
{
	take_request(fixture);
	g_autoptr(GString) text = g_string_new("");

	g_string_printf(text, "HTTP/1.1 %s\r\nConnection: close\r\n\r\n", status);
	g_string_append_len(text, body.bytes, (gssize)body.length);
	send(fixture->caller, text->str, text->len, MSG_NOSIGNAL);
	close(fixture->caller);
}

static void answer(struct fixture *fixture, const char *status, const char *body)
{
	g_autofree char *head = g_strdup_printf("%s\r\nContent-Length: %zu", status, strlen(body));

	answer_bytes(fixture, head, span_of(body));
}

/* `window` chooses the header, as for deflateInit2(). The last `missing` bytes are not sent. */
static void answer_packed(struct fixture *fixture, const char *encoding, int window,
                          const char *body, size_t missing)
{
	char packed[1024];
	z_stream stream = {.next_in = (Bytef *)body,
	                   .avail_in = strlen(body),
	                   .next_out = (Bytef *)packed,
	                   .avail_out = sizeof(packed)};

	deflateInit2(&stream, strlen(body) < 100 ? 0 : 9, Z_DEFLATED, window, 8,
	             Z_DEFAULT_STRATEGY);
	assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
	deflateEnd(&stream);
	g_autofree char *head =
		g_strdup_printf("200 OK\r\nContent-Encoding: %s\r\nContent-Length: %lu", encoding,
	                        stream.total_out - missing);

	answer_bytes(fixture, head, (struct span){packed, stream.total_out - missing});
}

static void items_follow_the_endpoint_and_end_with_the_poller(void **state)
{
	struct fixture *fixture = *state;
	struct process *poller = start_poll(fixture, "--header", "X-Key: 12");

	answer(fixture, "200 OK", "{\"a\": 1.10}");
	assert_contains(fixture->request, "X-Key: 12\r\n");
	assert_next_line(fixture->subscriber, "p/a\t1.10");
	answer(fixture, "200 OK", "{\"a\": \"offline\", \"b\": 2}");
	assert_next_line(fixture->subscriber, "p/b\t2");
	assert_next_line(fixture->subscriber, "p/a\tNaN");
	process_await_error(poller, "\"p/a\" has no value");
	process_stop(poller);
	assert_next_line(fixture->subscriber, "p/b\tNaN");
}

static void values_of_one_answer_are_one_instant(void **state)
{
	struct fixture *fixture = *state;
	struct process *spread =
		process_start(AT(fixture->source, "subscribe", "=\"p/ask\"-\"p/bid\""));
	struct process *poller = start_poll(fixture);

	assert_next_line(spread, "=\"p/ask\"-\"p/bid\"\tNaN");
	answer(fixture, "200 OK", "{\"bid\": 1, \"ask\": 2}");
	assert_next_line(spread, "=\"p/ask\"-\"p/bid\"\t1");
	answer(fixture, "200 OK", "{\"bid\": 10, \"ask\": 12}");
	assert_next_line(spread, "=\"p/ask\"-\"p/bid\"\t2");
	process_stop(poller);
	process_stop(spread);
}

static void each_owners_values_of_one_answer_are_one_instant(void **state)
{
	struct fixture *fixture = *state;
	struct process *other = fixture_source("--name", "other", "--owns", "p/fx", "--join",
	                                       fixture->source->listen);
	struct process *spread = process_start(AT(other, "subscribe", "=\"p/ask\"-\"p/bid\""));
	struct process *poller = start_poll(fixture);

	assert_next_line(spread, "=\"p/ask\"-\"p/bid\"\tNaN");
	answer(fixture, "200 OK", "{\"bid\": 1, \"fx\": 5, \"ask\": 2}");
	assert_next_line(spread, "=\"p/ask\"-\"p/bid\"\t1");
	answer(fixture, "200 OK", "{\"bid\": 10, \"fx\": 6, \"ask\": 12}");
	assert_next_line(spread, "=\"p/ask\"-\"p/bid\"\t2");
	fixture_await_value(other, "p/fx", "6");
	process_stop(poller);
	process_stop(spread);
	process_stop(other);
}

static void refused_item_does_not_hold_back_the_rest_of_its_answer(void **state)
{
	struct fixture *fixture = *state;
	struct process *source = fixture_source("--define", "twice=2*a");
	struct process *poller =
		process_start(AT(source, "poll", fixture->url, "--min-interval", "5ms"));

	answer(fixture, "200 OK", "{\"a\": 1, \"twice\": 7}");
	fixture_await_value(source, "twice", "2");
	process_await_error(poller, "\"twice\" is computed");
	answer(fixture, "200 OK", "{\"a\": 3, \"twice\": 7}");
	fixture_await_value(source, "twice", "6");
	process_kill(poller);
	process_stop(source);
}

static void unchanged_answer_still_vouches_for_its_values(void **state)
{
	struct fixture *fixture = *state;
	struct process *poller = start_poll(fixture);

	answer(fixture, "200 OK\r\nETag: \"v1\"", "item,value\nA,5\n");
	assert_next_line(fixture->subscriber, "p/A\t5");
	fixture_publish(fixture->source, "p/A nan\n");
	assert_next_line(fixture->subscriber, "p/A\tNaN");
	answer(fixture, "304 Not Modified", "");
	assert_contains(fixture->request, "If-None-Match: \"v1\"\r\n");
	assert_next_line(fixture->subscriber, "p/A\t5");
	process_stop(poller);
}

static void retry_after_is_obeyed_while_the_items_go_nan(void **state)
{
	struct fixture *fixture = *state;
	struct process *poller = start_poll(fixture, "--stale-after", "50ms");

	answer(fixture, "200 OK", "{\"a\": 1}");
	assert_next_line(fixture->subscriber, "p/a\t1");
	gint64 refused_at = g_get_monotonic_time();

	answer(fixture, "429 Too Many Requests\r\nRetry-After: 1", "");
	assert_next_line(fixture->subscriber, "p/a\tNaN");
	answer(fixture, "200 OK", "{\"a\": 1}");
	assert_true(g_get_monotonic_time() - refused_at >= G_USEC_PER_SEC);
	assert_next_line(fixture->subscriber, "p/a\t1");
	process_stop(poller);
}

static void request_that_hangs_makes_the_items_nan(void **state)
{
	struct fixture *fixture = *state;
	struct process *poller = start_poll(fixture, "--stale-after", "50ms");

	answer(fixture, "200 OK", "{\"a\": 1}");
	assert_next_line(fixture->subscriber, "p/a\t1");
	assert_next_line(fixture->subscriber, "p/a\tNaN");
	process_stop(poller);
}

static void passing_failures_leave_the_values_alone(void **state)
{
	struct fixture *fixture = *state;
	struct process *poller = start_poll(fixture);

	answer(fixture, "503 Starting", "");
	answer(fixture, "200 OK", "{\"a\": 1}");
	answer(fixture, "404 Not Found", "");
	answer(fixture, "200 OK", "{\"a\": ");
	answer(fixture, "200 OK", "{\"a\": 2}");
	assert_next_line(fixture->subscriber, "p/a\t1");
	assert_next_line(fixture->subscriber, "p/a\t2");
	process_stop(poller);
}

static void restarted_source_need_not_wait_for_the_next_request(void **state)
{
	struct fixture *fixture = *state;
	struct process *poller = start_poll(fixture, "--min-interval", "1h");

	answer(fixture, "200 OK", "{\"a\": 1}");
	assert_next_line(fixture->subscriber, "p/a\t1");
	fixture->source = fixture_restart_source(fixture->source);
	fixture_await_value(fixture->source, "p/a", "1");
	process_stop(poller);
}

static void first_answer_that_cannot_work_is_an_error(void **state)
{
	struct fixture *fixture = *state;
	struct process *poller = start_poll(fixture, "--header", "X-Key: 12");

	answer(fixture, "302 Found\r\nLocation: /elsewhere", "");
	g_auto(outcome) redirected = process_finish(poller);
	g_auto(outcome) file =
		process_run(AT(fixture->source, "poll", "nothing://127.0.0.1/"), NULL);

	assert_int_equal(redirected.status, 1);
	assert_contains(redirected.errors, "status 302");
	assert_null(strstr(redirected.errors, "hush"));
	assert_int_equal(file.status, 1);
	assert_contains(file.errors, "only http and https");
}

static void once_leaves_its_value_in_place(void **state)
{
	struct fixture *fixture = *state;
	struct process *poller = start_poll(fixture, "--once", "--prefix", "p/bare");

	answer(fixture, "200 OK", "21.5\n");
	g_auto(outcome) polled = process_finish(poller);

	assert_int_equal(polled.status, 0);
	fixture_publish(fixture->source, "ready 1\n");
	assert_next_line(fixture->subscriber, "p/bare\t21.5");
	assert_next_line(fixture->subscriber, "ready\t1");
}

static void part_of_an_answer_is_a_failed_request(void **state)
{
	struct fixture *fixture = *state;
	struct process *poller = start_poll(fixture, "--prefix", "p/a", "--max-interval", "5ms");
	g_autofree char *padded = g_strdup_printf("%100000s", "4");

	answer_bytes(fixture, "200 OK", span_of("1"));
	assert_next_line(fixture->subscriber, "p/a\t1");
	answer_packed(fixture, "gzip", 31, "412.75", 12);
	process_await_error(poller, "ends too soon");
	answer_packed(fixture, "gzip", 31, "412.75", 1);
	answer_packed(fixture, "deflate", 15, "412.75", 8);
	answer_packed(fixture, "deflate", -15, "412.75", 4);
	answer_bytes(fixture, "200 OK\r\nContent-Encoding: br", span_of("41"));
	answer_bytes(fixture, "200 OK\r\nContent-Length: 6", span_of("41"));
	answer_bytes(fixture, "200 OK\r\nTransfer-Encoding: chunked", span_of("2\r\n41\r\n"));
	answer(fixture, "206 Partial Content\r\nContent-Range: bytes 0-1/6", "41");
	answer_bytes(fixture, "200 OK", span_of("2\n"));
	assert_next_line(fixture->subscriber, "p/a\t2");
	answer_bytes(fixture, "200 OK", span_of("41"));
	answer_packed(fixture, "deflate", -15, "3", 0);
	assert_next_line(fixture->subscriber, "p/a\t3");
	answer_packed(fixture, "gzip", 31, padded, 0);
	assert_next_line(fixture->subscriber, "p/a\t4");
	process_stop(poller);
}

static void bad_answer_does_not_show_how_good_ones_end(void **state)
{
	struct fixture *fixture = *state;
	struct process *poller = start_poll(fixture, "--prefix", "p/a");

	answer_bytes(fixture, "200 OK", span_of("1"));
	answer(fixture, "200 OK", "warming up\n");
	answer_bytes(fixture, "200 OK", span_of("2"));
	assert_next_line(fixture->subscriber, "p/a\t1");
	assert_next_line(fixture->subscriber, "p/a\t2");
	process_stop(poller);
}

static void error_with_status_200_is_a_failed_request(void **state)
{
	const char *report = "{\"code\": 429, \"status\": \"error\"}";
	struct fixture *fixture = *state;
	struct process *poller = start_poll(fixture);

	answer(fixture, "200 OK", report);
	process_await_error(poller, "reports an error");
	answer(fixture, "200 OK", "{\"a\": 1}");
	answer(fixture, "200 OK", report);
	answer(fixture, "200 OK", "{\"a\": 2}");
	assert_next_line(fixture->subscriber, "p/a\t1");
	assert_next_line(fixture->subscriber, "p/a\t2");
	process_stop(poller);
}

#define story(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		story(items_follow_the_endpoint_and_end_with_the_poller),
		story(values_of_one_answer_are_one_instant),
		story(each_owners_values_of_one_answer_are_one_instant),
		story(refused_item_does_not_hold_back_the_rest_of_its_answer),
		story(unchanged_answer_still_vouches_for_its_values),
		story(retry_after_is_obeyed_while_the_items_go_nan),
		story(request_that_hangs_makes_the_items_nan),
		story(passing_failures_leave_the_values_alone),
		story(restarted_source_need_not_wait_for_the_next_request),
		story(first_answer_that_cannot_work_is_an_error),
		story(once_leaves_its_value_in_place),
		story(part_of_an_answer_is_a_failed_request),
		story(bad_answer_does_not_show_how_good_ones_end),
		story(error_with_status_200_is_a_failed_request),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
