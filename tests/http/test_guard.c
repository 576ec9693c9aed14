#include "tests/http/web.h"
#include "tests/support/signing.h"
#include "tests/support/testing.h"

#include <glib/gstdio.h>

static char *token_file(const char *token)
{
	char *path;

	g_close(g_file_open_tmp(NULL, &path, NULL), NULL);
	assert_true(g_file_set_contents_full(path, token, -1, 0, 0600, NULL));
	return path;
}

static void each_role_takes_its_token(void **state)
{
	g_autofree char *reader = token_file("read+only/0123456789==\n");
	g_autofree char *writer = token_file("write-0123456789abcdef\n");
	struct process *node = web_start(
		WORDS("source", "--subscribe-token-file", reader, "--publish-token-file", writer));
	const char *reads = "Authorization: Bearer read+only/0123456789==\r\n";
	const char *writes = "authorization: bearer write-0123456789abcdef\r\n";

	g_unlink(reader);
	g_unlink(writer);
	assert_refused(web_ask(node, "PUT /items/X", "", "1"), 401, "publish token");
	assert_refused(web_ask(node, "PUT /items/X", reads, "1"), 403, "publish token");
	assert_int_equal(web_ask(node, "PUT /items/X", writes, "2")->status, 204);
	for (const char *const *line = WORDS("GET /items/X", "GET /items", "GET /stream?item=X",
	                                     "HEAD /stream?item=X", "GET /status", "GET /metrics");
	     *line; line++) {
		g_autofree char *request = g_strconcat(*line, WEB_VERSION "\r\n", NULL);
		FILE *connection = web_open(node, request);

		assert_int_equal(web_read_head(connection)->status, 401);
		fclose(connection);
	}
	assert_refused(web_get(node, "/items/X?access_token=guess"), 401, "wrong");
	assert_reading(web_ask(node, "GET /items/X", reads, "")->body, "X", "2");
	FILE *stream = web_stream(node, "item=X&access_token=read+only/0123456789==");

	assert_reading(web_read_event(stream), "X", "2");
	assert_int_equal(web_get(node, "/healthz")->status, 200);
	assert_int_equal(web_get(node, "/")->status, 200);
	fclose(stream);
	process_stop(node);
}

static void a_signed_token_past_its_limit_gets_429(void **state)
{
	g_autofree char *key = token_file(SIGNING_SECRET);
	struct process *node = web_start(WORDS("source", "--token-key-file", key));
	const char *token = token_forge(
		HS256_HEADER, "{'exp':9e9,'subscribe':['*'],'limits':{'subscriptions':1}}",
		G_CHECKSUM_SHA256, SIGNING_SECRET);

	g_unlink(key);
	for (const char *const *path = WORDS("/stream", "/metrics"); *path; path++) {
		g_autofree char *target =
			g_strconcat(*path, "?item=A&item=B&access_token=", token, NULL);

		assert_refused(web_get(node, target), 429, "limit of 1");
	}
	process_stop(node);
}

static void another_sites_page_can_neither_read_nor_publish(void **state)
{
	const char *foreign = "Host: localhost:8400\r\nOrigin: http://localhost:3000\r\n";
	const char *own = "Host: localhost:8400\r\nOrigin: http://localhost:8400\r\n";

	assert_int_equal(web_ask(*state, "PUT /items/X", own, "1")->status, 204);
	assert_refused(web_ask(*state, "PUT /items/X", foreign, "2"), 403, "--allow-origin");
	assert_refused(web_ask(*state, "PUT /items/X", "Origin: null\r\n", "2"), 403, "null");
	assert_refused(web_ask(*state, "OPTIONS /items/X", foreign, ""), 403, "localhost:3000");
	assert_refused(web_ask(*state, "GET /stream?item=X", foreign, ""), 403, "localhost:3000");
	assert_null(strstr(web_ask(*state, "GET /main.js", foreign, "")->head, "Access-Control"));
	assert_reading(web_get(*state, "/items/X")->body, "X", "1");
}

static void a_named_origin_may_publish_and_a_star_only_lets_pages_read(void **state)
{
	struct process *node = web_start(WORDS("source", "--allow-origin",
	                                       "HTTPS://App.example:443/", "--allow-origin", "*"));
	const char *named = "Origin: https://app.example\r\n";
	const char *other = "Origin: https://other.example\r\n";

	assert_contains(web_ask(node, "OPTIONS /items/X", named, "")->head,
	                "Methods: GET, HEAD, PUT");
	assert_int_equal(web_ask(node, "PUT /items/X", named, "1")->status, 204);
	assert_refused(web_ask(node, "PUT /items/X", other, "2"), 403, "may not publish");
	assert_contains(web_ask(node, "GET /items/X", other, "")->head,
	                "Access-Control-Allow-Origin: https://other.example\r\n");
	process_stop(node);
}

static void a_name_that_was_pointed_at_the_node_is_refused(void **state)
{
	struct process *node = web_start(WORDS("source", "--allow-host", "Prices.example"));

	for (const char *const *host = WORDS("Host: LOCALHOST:1\r\n", "Host: 127.0.0.1\r\n",
	                                     "Host: [::1]:8400\r\n", "Host: prices.example:80\r\n");
	     *host; host++)
		assert_int_equal(web_ask(node, "GET /status", *host, "")->status, 200);
	for (const char *const *host =
	             WORDS("Host: rebound.example\r\nOrigin: http://rebound.example\r\n",
	                   "Host: localhost.example\r\n", "Host: 127.0.0.1.example\r\n");
	     *host; host++)
		assert_refused(web_ask(node, "GET /status", *host, ""), 403, "--allow-host");
	process_stop(node);
}

static void on_a_network_any_name_will_do_unless_a_role_is_open(void **state)
{
	g_autofree char *token = token_file("read-0123456789abcdef");
	struct process *closed =
		process_start_node(WORDS("nearcast", "source", "--listen", "127.0.0.1:0", "--http",
	                                 "0.0.0.0:0", "--subscribe-token-file", token));
	struct process *open =
		process_start_node(WORDS("nearcast", "source", "--listen", "127.0.0.1:0", "--http",
	                                 "0.0.0.0:0", "--open", "subscribe"));

	g_unlink(token);
	assert_int_equal(web_ask(closed, "GET /healthz", "Host: any.example\r\n", "")->status, 200);
	assert_int_equal(web_ask(open, "GET /healthz", "Host: any.example\r\n", "")->status, 403);
	process_stop(closed);
	process_stop(open);
}

static void an_origin_that_could_never_match_stops_the_node_from_starting(void **state)
{
	for (const char *const *origin = WORDS("example.com", "localhost:3000", "https://*.example",
	                                       "https://example.com/page");
	     *origin; origin++) {
		g_auto(outcome) run =
			process_run(WORDS("nearcast", "source", "--listen", "127.0.0.1:0", "--http",
		                          "127.0.0.1:0", "--allow-origin", *origin),
		                    NULL);

		assert_int_not_equal(run.status, 0);
		assert_contains(run.errors, "is not an origin");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_role_takes_its_token),
		cmocka_unit_test(a_signed_token_past_its_limit_gets_429),
		cmocka_unit_test(another_sites_page_can_neither_read_nor_publish),
		cmocka_unit_test(a_named_origin_may_publish_and_a_star_only_lets_pages_read),
		cmocka_unit_test(a_name_that_was_pointed_at_the_node_is_refused),
		cmocka_unit_test(on_a_network_any_name_will_do_unless_a_role_is_open),
		cmocka_unit_test(an_origin_that_could_never_match_stops_the_node_from_starting),
	};

	return cmocka_run_group_tests(tests, web_start_source, web_stop_source);
}
