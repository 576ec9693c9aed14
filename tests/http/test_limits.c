/* Most of these nodes run in the test itself, where their timeouts can be short. */
#include "federation/federation.h"
#include "net/http/server.h"
#include "net/link/transport.h"
#include "net/server.h"
#include "source/source.h"
#include "tests/http/frames.h"
#include "tests/http/web.h"
#include "tests/net/local_node.h"
#include "tests/support/testing.h"

#include <poll.h>

struct own_node {
	struct server *server;
	struct http_server *http;
	struct process address;
};

static struct own_node node;

static void start_node(struct http_timeouts timeouts)
{
	node.server = server_new((struct access){0}, NULL);
	struct node_host host = transport_host(node.server);
	struct source_options source = {.node.stale_after = 2 * SECOND, .epoch = 1, .address = ""};
	struct http_options options = {.address = "127.0.0.1:0", .timeouts = &timeouts};

	node.server->node = node_new(&source.node, &host);
	node.server->source = source_new(node.server->node, &source);
	node.server->federation =
		federation_new(node.server->node, node.server->source,
	                       &(struct federation_options){.address = source.address});
	federation_claim(node.server->federation, NULL);
	server_start(node.server);
	node.http = http_server_new(node.server, &options, NULL);
	g_strlcpy(node.address.http, http_server_address(node.http), sizeof(node.address.http));
}

static int stop_node(void **state)
{
	http_server_free(node.http);
	server_free(node.server);
	return 0;
}

/* Runs the node until it has said something on the connection, or closed it. */
static FILE *await_news(FILE *connection)
{
	struct pollfd readable = {.fd = fileno(connection), .events = POLLIN};
	nanos deadline = server_clock() + 20 * SECOND;

	while (poll(&readable, 1, 0) == 0) {
		assert_true(server_clock() < deadline);
		event_base_loopexit(node.server->events, &(struct timeval){.tv_usec = 10000});
		server_turn(node.server);
	}
	return connection;
}

static void assert_gets_closed(FILE *connection)
{
	assert_int_equal(fgetc(await_news(connection)), EOF);
	fclose(connection);
}

static void an_idle_connection_is_closed_but_a_quiet_stream_is_not(void **state)
{
	start_node((struct http_timeouts){.request = 600 * SECOND, .idle = 20 * MILLISECOND});
	FILE *stream = web_open(&node.address, "GET /stream?item=X" WEB_VERSION "\r\n");

	assert_int_equal(web_read_head(await_news(stream))->status, 200);
	FILE *idle = web_open(&node.address, "GET /healthz" WEB_VERSION "\r\n");

	assert_int_equal(web_read_reply(await_news(idle))->status, 200);
	assert_gets_closed(idle);
	local_publish(node.server, span_of("X"), span_of("1"));
	assert_reading(web_read_event(await_news(stream)), "X", "1");
	fclose(stream);
}

static void a_request_that_never_starts_or_never_ends_is_dropped(void **state)
{
	start_node((struct http_timeouts){.request = 20 * MILLISECOND, .idle = 600 * SECOND});
	assert_gets_closed(web_open(&node.address, ""));
	assert_gets_closed(web_open(&node.address, "GET /" WEB_VERSION "A: b\r\n"));
}

static void a_websocket_that_answers_no_ping_is_closed(void **state)
{
	start_node((struct http_timeouts){.request = 600 * SECOND, .idle = 20 * MILLISECOND});
	FILE *client = web_open(&node.address, "GET /ws" WEB_VERSION FRAMES_HANDSHAKE "\r\n");
	int pings = 0;

	setbuf(client, NULL);
	assert_int_equal(web_read_head(await_news(client))->status, 101);
	for (int byte; (byte = fgetc(await_news(client))) != EOF;)
		pings += byte == (FRAME_FINAL | FRAME_PING);
	assert_int_equal(pings, 2);
	fclose(client);
}

static void a_search_that_runs_out_of_time_says_so(void **state)
{
	start_node((struct http_timeouts){.request = 600 * SECOND, .idle = 600 * SECOND});
	for (int i = 0; i < 20000; i++) {
		g_autofree char *item = g_strdup_printf("item %d", i);

		local_publish(node.server, span_of(item), span_of("1"));
	}
	FILE *search = web_open(&node.address, "GET /items?search=none" WEB_VERSION "\r\n");

	assert_contains(web_read_reply(await_news(search))->body,
	                "\"complete\":false,\"matches\":0,");
	fclose(search);
}

static void a_full_node_answers_503_until_it_has_room(void **state)
{
	const char *request = "GET /healthz" WEB_VERSION "\r\n";
	struct process *source = process_start_node(
		WORDS("prlimit", "--nofile=64", g_getenv("TEST_PROGRAM"), "source", "--listen",
	              "127.0.0.1:0", "--http", "127.0.0.1:0"));
	g_autoptr(GPtrArray) open = g_ptr_array_new();
	const struct web_reply *reply;

	do {
		assert_in_range(open->len, 0, 64);
		g_ptr_array_add(open, web_open(source, request));
		reply = web_read_reply(open->pdata[open->len - 1]);
	} while (reply->status == 200);
	assert_int_equal(reply->status, 503);
	assert_contains(reply->head, "Retry-After: 1");
	for (guint i = 0; i < open->len; i++)
		fclose(open->pdata[i]);
	for (nanos start = server_clock(); web_get(source, "/healthz")->status != 200;)
		assert_true(server_clock() - start < 20 * SECOND);
	process_stop(source);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(an_idle_connection_is_closed_but_a_quiet_stream_is_not,
	                                  stop_node),
		cmocka_unit_test_teardown(a_request_that_never_starts_or_never_ends_is_dropped,
	                                  stop_node),
		cmocka_unit_test_teardown(a_websocket_that_answers_no_ping_is_closed, stop_node),
		cmocka_unit_test_teardown(a_search_that_runs_out_of_time_says_so, stop_node),
		cmocka_unit_test(a_full_node_answers_503_until_it_has_room),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
