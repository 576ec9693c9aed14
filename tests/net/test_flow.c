/* What a real node sends over a path whose acknowledgements the test withholds. */
#include "net/io/path.h"
#include "tests/net/local_node.h"
#include "tests/support/loopback.h"
#include "tests/support/testing.h"

#include <sys/socket.h>
#include <unistd.h>

#define PATIENCE (30 * G_USEC_PER_SEC)

enum { WIDE = 2000 };

static struct local_node node;
static int client;
static GString *received;
static bool is_acknowledging;
static uint64_t acknowledged;
static bool is_reader_full; /* which excuses any delay */
static bool is_loopback;
static nanos round_trip;

static void receive(void)
{
	char bytes[4096];

	for (ssize_t count; (count = recv(client, bytes, sizeof(bytes), MSG_DONTWAIT)) > 0;)
		g_string_append_len(received, bytes, count);
}

/* The linker takes these two instead of net/io/path.c. */
bool path_read(int socket, struct path_state *path)
{
	receive();
	if (is_acknowledging)
		acknowledged = received->len;
	path->written = received->len;
	path->acknowledged = acknowledged;
	path->shortest_round_trip = round_trip;
	path->reader_stalls = is_reader_full ? (uint64_t)path->time : 0;
	return true;
}

bool path_is_loopback(int socket)
{
	return is_loopback;
}

static void turn(gint64 deadline)
{
	assert_true(g_get_monotonic_time() < deadline);
	local_node_turn(&node);
	receive();
}

#define turn_until(condition) \
	for (gint64 deadline = g_get_monotonic_time() + PATIENCE; !(condition); turn(deadline))

static void await_text(const char *text)
{
	turn_until(strstr(received->str, text));
}

static void say(const char *text)
{
	assert_int_equal(write(client, text, strlen(text)), strlen(text));
}

static void publish(const char *item, long value)
{
	g_autofree char *text = g_strdup_printf("%ld", value);

	server_update_time(node.server);
	assert_true(local_publish(node.server, span_of(item), span_of(text)) >= 0);
}

static size_t count_received(const char *text)
{
	size_t count = 0;

	for (const char *at = received->str; (at = strstr(at, text)); at++)
		count++;
	return count;
}

static uint64_t backlog(void)
{
	return node_stats(node.server->node).load.backlog;
}

static int start(void **state)
{
	node = (struct local_node){.name = "source", .advertised = "127.0.0.1:1", .degree = 1};
	/* So the node is patient with a test that has to share its core. */
	node.stale_after = 3600 * SECOND;
	local_node_start(&node);
	received = g_string_new(NULL);
	is_acknowledging = false;
	acknowledged = 0;
	is_reader_full = false;
	is_loopback = true;
	round_trip = 0;
	return 0;
}

static int stop(void **state)
{
	close(client);
	local_node_stop(&node);
	g_string_free(received, TRUE);
	return 0;
}

static void first_values_go_no_faster_than_the_path_takes_them(void **state)
{
	for (int i = 0; i < WIDE; i++) {
		g_autofree char *item = g_strdup_printf("wide/%d", i);

		publish(item, i);
	}
	client = loopback_connect(node.addresses[PORT_RESP]);
	say("PSUBSCRIBE wide/*\r\n");
	turn_until(backlog() > 0);
	say("PING\r\n");
	await_text("pong");
	assert_in_range(received->len, 1, 2 * WINDOW_FIRST_SIZE);
	is_acknowledging = true;
	turn_until(count_received("pmessage") == WIDE);
}

static void new_items_go_no_faster_than_the_path_takes_them(void **state)
{
	g_autoptr(GString) commands = g_string_new(NULL);
	int publisher = loopback_connect(node.addresses[PORT_RESP]);

	client = loopback_connect(node.addresses[PORT_RESP]);
	say("PSUBSCRIBE wide/*\r\n");
	await_text("psubscribe");
	for (int i = 0; i < WIDE; i++)
		g_string_append_printf(commands, "PUBLISH wide/%d 1\r\n", i);
	assert_int_equal(write(publisher, commands->str, commands->len), commands->len);
	turn_until(backlog() + count_received("pmessage") == WIDE);
	assert_in_range(received->len, 1, 2 * WINDOW_FIRST_SIZE);
	is_acknowledging = true;
	turn_until(count_received("pmessage") == WIDE);
	close(publisher);
}

/* Each value is sent at once until the window is full, and after that only the latest is. */
static void assert_backlog_is_replaced(enum port port, const char *request, const char *greeting)
{
	long value = 0;

	client = loopback_connect(node.addresses[port]);
	say(request);
	await_text(greeting);
	turn_until(backlog() > 0) publish("X", ++value);
	publish("X", -111);
	publish("X", -222);
	is_acknowledging = true;
	await_text("-222");
	assert_null(strstr(received->str, "-111"));
}

static void a_stalled_path_leaves_resp_values_to_be_replaced(void **state)
{
	assert_backlog_is_replaced(PORT_RESP, "SUBSCRIBE X\r\n", "subscribe");
}

static void a_stalled_path_leaves_events_to_be_replaced(void **state)
{
	assert_backlog_is_replaced(
		PORT_HTTP, "GET /stream?item=X HTTP/1.1\r\nHost: localhost\r\n\r\n", "retry");
}

static void follow_x(void)
{
	client = loopback_connect(node.addresses[PORT_RESP]);
	say("SUBSCRIBE X\r\n");
	await_text("subscribe");
}

/* The node's clock stands still, so the path cannot prove slow meanwhile. */
static void publish_burst(int count)
{
	for (int i = 1; i <= count; i++) {
		g_autofree char *text = g_strdup_printf("%d", -i);

		assert_true(local_publish(node.server, span_of("X"), span_of(text)) >= 0);
	}
}

static void loopback_is_trusted_with_a_whole_burst(void **state)
{
	follow_x();
	publish_burst(WIDE);
	assert_int_equal(backlog(), 0);
	turn_until(count_received("message") == WIDE);
}

static void an_unproved_path_gets_only_a_first_window_of_a_burst(void **state)
{
	is_loopback = false;
	follow_x();
	publish_burst(WIDE);
	say("PING\r\n");
	await_text("pong");
	assert_in_range(received->len, 1, 2 * WINDOW_FIRST_SIZE);
	is_acknowledging = true;
	await_text("-2000");
}

/* Returns a publisher whose burst has filled the client's first window. */
static int fill_window(void)
{
	g_autoptr(GString) commands = g_string_new(NULL);
	int publisher = loopback_connect(node.addresses[PORT_RESP]);

	is_loopback = false;
	follow_x();
	for (int i = 1; i <= WIDE / 4; i++)
		g_string_append_printf(commands, "PUBLISH X %d\r\n", -i);
	assert_int_equal(write(publisher, commands->str, commands->len), commands->len);
	turn_until(count_received("message") > 0);
	return publisher;
}

static void a_publisher_waits_for_a_near_window_to_widen(void **state)
{
	is_reader_full = true;
	int publisher = fill_window();

	assert_in_range(node_stats(node.server->node).load.updates_in, 1, WIDE / 8);
	is_acknowledging = true;
	await_text("-500");
	assert_int_equal(count_received("message"), WIDE / 4);
	close(publisher);
}

static void a_publisher_does_not_wait_for_a_long_path(void **state)
{
	round_trip = 100 * MILLISECOND;
	int publisher = fill_window();

	assert_int_equal(node_stats(node.server->node).load.updates_in, WIDE / 4);
	close(publisher);
}

static void a_path_keeps_the_trust_that_a_burst_has_earned(void **state)
{
	is_loopback = false;
	is_reader_full = is_acknowledging = true;
	follow_x();
	publish_burst(WIDE);
	turn_until(count_received("message") == WIDE);
	is_acknowledging = false;
	publish_burst(WIDE / 4);
	assert_int_equal(backlog(), 0);
}

#define flow_test(test) cmocka_unit_test_setup_teardown(test, start, stop)

int main(void)
{
	const struct CMUnitTest tests[] = {
		flow_test(first_values_go_no_faster_than_the_path_takes_them),
		flow_test(new_items_go_no_faster_than_the_path_takes_them),
		flow_test(a_stalled_path_leaves_resp_values_to_be_replaced),
		flow_test(a_stalled_path_leaves_events_to_be_replaced),
		flow_test(loopback_is_trusted_with_a_whole_burst),
		flow_test(an_unproved_path_gets_only_a_first_window_of_a_burst),
		flow_test(a_path_keeps_the_trust_that_a_burst_has_earned),
		flow_test(a_publisher_waits_for_a_near_window_to_widen),
		flow_test(a_publisher_does_not_wait_for_a_long_path),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
