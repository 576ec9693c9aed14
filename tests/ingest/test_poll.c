#include "tests/client/rig.h"

#include <sys/socket.h>
#include <unistd.h>

/* The test is the web server, and answers each request in its turn. */
struct site {
	struct process *source;
	struct process *subscriber;
	int listener;
	int caller;
	char url[64];
	char request[4096];
};

static int open_site(void **state)
{
	struct site *site = *state = g_new0(struct site, 1);
	char address[32];

	site->listener = rig_listen(address);
	setsockopt(site->listener, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 60},
	           sizeof(struct timeval));
	g_snprintf(site->url, sizeof(site->url), "http://%s/q?key=hush", address);
	g_setenv("no_proxy", "127.0.0.1", TRUE);
	site->source = rig_source(NULL);
	site->subscriber = process_start(AT(site->source, "subscribe", "ready", "p/*"));
	process_await_error(site->subscriber, "never heard");
	return 0;
}

static int close_site(void **state)
{
	struct site *site = *state;

	process_stop(site->subscriber);
	process_stop(site->source);
	close(site->listener);
	g_free(site);
	return 0;
}

#define start_poll(site, ...)                                                                     \
	process_start(AT((site)->source, "poll", (site)->url, "--prefix", "p/", "--min-interval", \
	                 "5ms", "--stale-after", "1m", ##__VA_ARGS__))

static void take_request(struct site *site)
{
	site->caller = accept(site->listener, NULL, NULL);
	memset(site->request, 0, sizeof(site->request));
	for (size_t length = 0; !strstr(site->request, "\r\n\r\n"); length++)
		assert_int_equal(read(site->caller, site->request + length, 1), 1);
}

/* `status` may go on with headers. */
static void answer(struct site *site, const char *status, const char *body)
{
	take_request(site);
	g_autofree char *text =
		g_strdup_printf("HTTP/1.1 %s\r\nConnection: close\r\nContent-Length: %zu\r\n\r\n%s",
	                        status, strlen(body), body);

	send(site->caller, text, strlen(text), MSG_NOSIGNAL);
	close(site->caller);
}

static void items_follow_the_endpoint_and_end_with_the_poller(void **state)
{
	struct site *site = *state;
	struct process *poller = start_poll(site, "--header", "X-Key: 12");

	answer(site, "200 OK", "{\"a\": 1.10}");
	assert_contains(site->request, "X-Key: 12\r\n");
	assert_next_line(site->subscriber, "p/a\t1.10");
	answer(site, "200 OK", "{\"a\": \"offline\", \"b\": 2}");
	assert_next_line(site->subscriber, "p/b\t2");
	assert_next_line(site->subscriber, "p/a\tNaN");
	process_await_error(poller, "\"p/a\" has no value");
	process_stop(poller);
	assert_next_line(site->subscriber, "p/b\tNaN");
}

static void unchanged_answer_still_vouches_for_its_values(void **state)
{
	struct site *site = *state;
	struct process *poller = start_poll(site);

	answer(site, "200 OK\r\nETag: \"v1\"", "item,value\nA,5\n");
	assert_next_line(site->subscriber, "p/A\t5");
	rig_publish(site->source, "p/A nan\n");
	assert_next_line(site->subscriber, "p/A\tNaN");
	answer(site, "304 Not Modified", "");
	assert_contains(site->request, "If-None-Match: \"v1\"\r\n");
	assert_next_line(site->subscriber, "p/A\t5");
	process_stop(poller);
}

static void retry_after_is_obeyed_while_the_items_go_nan(void **state)
{
	struct site *site = *state;
	struct process *poller = start_poll(site, "--stale-after", "50ms");

	answer(site, "200 OK", "{\"a\": 1}");
	assert_next_line(site->subscriber, "p/a\t1");
	gint64 refused_at = g_get_monotonic_time();

	answer(site, "429 Too Many Requests\r\nRetry-After: 1", "");
	assert_next_line(site->subscriber, "p/a\tNaN");
	answer(site, "200 OK", "{\"a\": 1}");
	assert_true(g_get_monotonic_time() - refused_at >= G_USEC_PER_SEC);
	assert_next_line(site->subscriber, "p/a\t1");
	process_stop(poller);
}

static void request_that_hangs_makes_the_items_nan(void **state)
{
	struct site *site = *state;
	struct process *poller = start_poll(site, "--stale-after", "50ms");

	answer(site, "200 OK", "{\"a\": 1}");
	assert_next_line(site->subscriber, "p/a\t1");
	assert_next_line(site->subscriber, "p/a\tNaN");
	process_stop(poller);
}

static void passing_failures_leave_the_values_alone(void **state)
{
	struct site *site = *state;
	struct process *poller = start_poll(site);

	answer(site, "503 Starting", "");
	answer(site, "200 OK", "{\"a\": 1}");
	answer(site, "404 Not Found", "");
	answer(site, "200 OK", "{\"a\": ");
	answer(site, "200 OK", "{\"a\": 2}");
	assert_next_line(site->subscriber, "p/a\t1");
	assert_next_line(site->subscriber, "p/a\t2");
	process_stop(poller);
}

static void restarted_source_need_not_wait_for_the_next_request(void **state)
{
	struct site *site = *state;
	struct process *poller = start_poll(site, "--min-interval", "1h");

	answer(site, "200 OK", "{\"a\": 1}");
	assert_next_line(site->subscriber, "p/a\t1");
	site->source = rig_restart_source(site->source);
	rig_await_value(site->source, "p/a", "1");
	process_stop(poller);
}

static void first_answer_that_cannot_work_is_an_error(void **state)
{
	struct site *site = *state;
	struct process *poller = start_poll(site, "--header", "X-Key: 12");

	answer(site, "302 Found\r\nLocation: /elsewhere", "");
	g_auto(outcome) redirected = process_finish(poller);
	g_auto(outcome) file = process_run(AT(site->source, "poll", "nothing://127.0.0.1/"), NULL);

	assert_int_equal(redirected.status, 1);
	assert_contains(redirected.errors, "status 302");
	assert_null(strstr(redirected.errors, "hush"));
	assert_int_equal(file.status, 1);
	assert_contains(file.errors, "only http and https");
}

static void once_leaves_its_value_in_place(void **state)
{
	struct site *site = *state;
	struct process *poller = start_poll(site, "--once", "--prefix", "p/bare");

	answer(site, "200 OK", "21.5\n");
	g_auto(outcome) polled = process_finish(poller);

	assert_int_equal(polled.status, 0);
	rig_publish(site->source, "ready 1\n");
	assert_next_line(site->subscriber, "p/bare\t21.5");
	assert_next_line(site->subscriber, "ready\t1");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(items_follow_the_endpoint_and_end_with_the_poller,
	                                        open_site, close_site),
		cmocka_unit_test_setup_teardown(unchanged_answer_still_vouches_for_its_values,
	                                        open_site, close_site),
		cmocka_unit_test_setup_teardown(retry_after_is_obeyed_while_the_items_go_nan,
	                                        open_site, close_site),
		cmocka_unit_test_setup_teardown(request_that_hangs_makes_the_items_nan, open_site,
	                                        close_site),
		cmocka_unit_test_setup_teardown(passing_failures_leave_the_values_alone, open_site,
	                                        close_site),
		cmocka_unit_test_setup_teardown(restarted_source_need_not_wait_for_the_next_request,
	                                        open_site, close_site),
		cmocka_unit_test_setup_teardown(first_answer_that_cannot_work_is_an_error,
	                                        open_site, close_site),
		cmocka_unit_test_setup_teardown(once_leaves_its_value_in_place, open_site,
	                                        close_site),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
