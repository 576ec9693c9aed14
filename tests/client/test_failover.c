/* The test plays the nodes itself, to say and to withhold exactly what it wants. */
#include "client/server_list.h"
#include "ingest/connect.h"
#include "tests/client/recorder.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

struct mock_node {
	struct recorder *recorder;
	int listener;
	int connection;
	char address[32];
	GString *heard;
};

static struct mock_node mock_new(int timeout_ms)
{
	struct mock_node mock = {.heard = g_string_new("")};

	mock.listener = fixture_listen(mock.address);
	mock.recorder = recorder_new((struct nearcast_options){
		.servers = mock.address, .only_listed = true, .timeout_ms = timeout_ms});
	return mock;
}

static void mock_clear(struct mock_node *mock)
{
	recorder_free(mock->recorder);
	close(mock->listener);
	close(mock->connection);
	g_string_free(mock->heard, TRUE);
}

static void hear(struct mock_node *mock, const char *part)
{
	fixture_until(strstr(mock->heard->str, part))
	{
		char chunk[4096];

		nearcast_wait(mock->recorder->client, 1);
		ssize_t count = recv(mock->connection, chunk, sizeof(chunk), MSG_DONTWAIT);

		g_string_append_len(mock->heard, chunk, MAX(count, 0));
	}
	g_string_erase(mock->heard, 0,
	               strstr(mock->heard->str, part) - mock->heard->str + (gssize)strlen(part));
}

static void say(struct mock_node *mock, const char *text)
{
	assert_int_equal(send(mock->connection, text, strlen(text), MSG_NOSIGNAL), strlen(text));
}

static void push(struct mock_node *mock, const char *const *parts)
{
	g_autoptr(GString) frame = g_string_new("");

	g_string_printf(frame, ">%u\r\n", g_strv_length((char **)parts));
	for (; *parts; parts++)
		g_string_append_printf(frame, "$%zu\r\n%s\r\n", strlen(*parts), *parts);
	say(mock, frame->str);
}

static void accept_client(struct mock_node *mock)
{
	fixture_until(poll(&(struct pollfd){mock->listener, POLLIN, 0}, 1, 0) == 1)
		nearcast_wait(mock->recorder->client, 1);
	mock->connection = accept(mock->listener, NULL, NULL);
	hear(mock, "STAMPS");
}

static void acknowledge(struct mock_node *mock, const char *command)
{
	hear(mock, command);
	push(mock, WORDS("acknowledged", "", "1"));
}

/* Like a node of release 0.1.0, it does not know CLIENT FAILOVER. */
static void serve(struct mock_node *mock)
{
	accept_client(mock);
	say(mock, "%2\r\n$5\r\nproto\r\n:3\r\n$7\r\nmodules\r\n*0\r\n-ERR\r\n+OK\r\n");
	acknowledge(mock, "SUBSCRIBE");
	recorder_expect(mock->recorder, "connected ");
}

static struct mock_node mock_holding_ten(int timeout_ms)
{
	struct mock_node mock = mock_new(timeout_ms);

	recorder_follow(mock.recorder, "X@1");
	serve(&mock);
	push(&mock, WORDS("message", "X@1", "10 5000 50"));
	recorder_expect(mock.recorder, "X=10 ");
	return mock;
}

static void change_node(struct mock_node *mock, const char *story)
{
	close(mock->connection);
	recorder_expect(mock->recorder, story);
	serve(mock);
}

static void silent_node_is_pinged_and_then_given_up(void **state)
{
	struct mock_node mock = mock_holding_ten(900);

	hear(&mock, "PING");
	say(&mock, "+PONG\r\n");
	hear(&mock, "PING");
	assert_string_equal(mock.recorder->story->str, "");
	recorder_expect(mock.recorder, "disconnected X=NaN ");
	assert_contains(mock.recorder->text, "silent");
	mock_clear(&mock);
}

static void the_pace_is_asked_of_every_node(void **state)
{
	struct mock_node mock = mock_holding_ten(0);

	assert_int_equal(nearcast_set_pace(mock.recorder->client, 60001), NEARCAST_MISUSE);
	assert_int_equal(nearcast_set_pace(mock.recorder->client, 250), NEARCAST_OK);
	hear(&mock, "PACE\r\n$5\r\n250ms");
	close(mock.connection);
	accept_client(&mock);
	say(&mock, "%1\r\n$5\r\nproto\r\n:3\r\n-ERR\r\n+OK\r\n");
	hear(&mock, "PACE\r\n$5\r\n250ms");
	hear(&mock, "SUBSCRIBE");
	mock_clear(&mock);
}

static void same_value_from_the_next_node_ends_the_nan(void **state)
{
	struct mock_node mock = mock_holding_ten(0);

	change_node(&mock, "disconnected X=NaN ");
	push(&mock, WORDS("message", "X@1", "NaN 0 0"));
	push(&mock, WORDS("message", "X@1", "10 5000 50"));
	recorder_expect(mock.recorder, "X=10 ");
	mock_clear(&mock);
}

static void older_value_is_withheld_and_the_node_made_to_catch_up(void **state)
{
	struct mock_node mock = mock_holding_ten(0);

	change_node(&mock, "disconnected X=NaN ");
	push(&mock, WORDS("message", "X@1", "9.5 5000 49"));
	hear(&mock, "GET\r\n$3\r\nX@0\r\n");
	say(&mock, "$12\r\n10.2 6000 51\r\n");
	acknowledge(&mock, "UNSUBSCRIBE");
	acknowledge(&mock, "SUBSCRIBE");
	push(&mock, WORDS("message", "X@1", "10.2 6000 51"));
	recorder_expect(mock.recorder, "X=10.2 ");
	mock_clear(&mock);
}

static void clock_set_back_is_not_the_past(void **state)
{
	struct mock_node mock = mock_holding_ten(0);

	change_node(&mock, "disconnected X=NaN ");
	push(&mock, WORDS("message", "X@1", "12 1000 51"));
	recorder_expect(mock.recorder, "X=12 ");
	mock_clear(&mock);
}

static void older_value_with_a_later_time_is_withheld(void **state)
{
	struct mock_node mock = mock_holding_ten(0);

	change_node(&mock, "disconnected X=NaN ");
	push(&mock, WORDS("message", "X@1", "9.5 9000 49"));
	hear(&mock, "GET\r\n$3\r\nX@0\r\n");
	assert_string_equal(mock.recorder->story->str, "");
	mock_clear(&mock);
}

static void number_that_the_source_has_voided_is_withheld(void **state)
{
	struct mock_node mock = mock_holding_ten(0);

	push(&mock, WORDS("message", "X@1", "NaN 6000 51"));
	change_node(&mock, "X=NaN disconnected ");
	push(&mock, WORDS("message", "X@1", "10 5000 50"));
	hear(&mock, "GET\r\n$3\r\nX@0\r\n");
	assert_string_equal(mock.recorder->story->str, "");
	mock_clear(&mock);
}

static void one_item_shows_that_the_source_has_restarted(void **state)
{
	struct mock_node mock = mock_new(0);

	recorder_follow(mock.recorder, "*@1");
	serve(&mock);
	push(&mock, WORDS("pmessage", "*@1", "A", "1 100 10"));
	push(&mock, WORDS("pmessage", "*@1", "B", "2 200 20"));
	change_node(&mock, "A=1 B=2 disconnected A=NaN B=NaN ");
	push(&mock, WORDS("pmessage", "*@1", "A", "3 300 2"));
	hear(&mock, "A@0");
	say(&mock, "$7\r\n3 300 2\r\n");
	acknowledge(&mock, "PUNSUBSCRIBE");
	acknowledge(&mock, "PSUBSCRIBE");
	push(&mock, WORDS("pmessage", "*@1", "A", "3 300 2"));
	push(&mock, WORDS("pmessage", "*@1", "B", "4 400 3"));
	recorder_expect(mock.recorder, "A=3 B=4 ");
	mock_clear(&mock);
}

static void each_item_of_a_pattern_keeps_its_own_order(void **state)
{
	struct mock_node mock = mock_new(0);

	recorder_follow(mock.recorder, "*@1");
	serve(&mock);
	push(&mock, WORDS("pmessage", "*@1", "A", "1 100 10"));
	push(&mock, WORDS("pmessage", "*@1", "B", "2 200 20"));
	recorder_expect(mock.recorder, "A=1 B=2 ");
	change_node(&mock, "disconnected A=NaN B=NaN ");
	push(&mock, WORDS("pmessage", "*@1", "A", "1 100 10"));
	push(&mock, WORDS("pmessage", "*@1", "B", "1.5 150 15"));
	hear(&mock, "B@0");
	say(&mock, "$8\r\n2 200 20\r\n");
	acknowledge(&mock, "PUNSUBSCRIBE");
	acknowledge(&mock, "PSUBSCRIBE");
	push(&mock, WORDS("pmessage", "*@1", "A", "1 100 10"));
	push(&mock, WORDS("pmessage", "*@1", "B", "2 200 20"));
	recorder_expect(mock.recorder, "A=1 B=2 ");
	mock_clear(&mock);
}

static void nonsense_costs_the_connection_and_nothing_more(void **state)
{
	static const char *const frames[] = {"HTTP/1.1 400\r\n", "+unasked\r\n",
	                                     "$999999999999\r\n", ">1\r\n$7\r\nmessage\r\n",
	                                     ">3\r\n$7\r\nmessage\r\n$3\r\nX@1\r\n$2\r\n11\r\n"};

	for (size_t i = 0; i < G_N_ELEMENTS(frames); i++) {
		struct mock_node mock = mock_holding_ten(0);

		say(&mock, frames[i]);
		recorder_expect(mock.recorder, "disconnected X=NaN ");
		mock_clear(&mock);
	}
}

static void clients_of_a_lost_node_do_not_return_together(void **state)
{
	g_autoptr(GHashTable) pauses = g_hash_table_new(NULL, NULL);

	for (int i = 0; i < 30; i++) {
		struct mock_node mock = mock_holding_ten(0);

		shutdown(mock.connection, SHUT_RDWR);
		recorder_expect(mock.recorder, "disconnected X=NaN ");
		int pause = nearcast_interest(mock.recorder->client).timeout_ms;

		assert_in_range(pause, 0, 200);
		g_hash_table_add(pauses, GINT_TO_POINTER(pause / 10));
		mock_clear(&mock);
	}
	assert_true(g_hash_table_size(pauses) >= 5);
}

static void client_that_is_freed_during_a_farewell_loses_no_value(void **state)
{
	struct process *leader = fixture_source(NULL);
	struct mock_node mock = {.heard = g_string_new("")};

	mock.listener = fixture_listen(mock.address);
	g_autofree char *both = g_strconcat(mock.address, ",", leader->listen, NULL);

	mock.recorder = recorder_new((struct nearcast_options){.servers = both});
	accept_client(&mock);
	say(&mock, "%1\r\n$5\r\nproto\r\n:3\r\n-ERR\r\n+OK\r\n");
	push(&mock, WORDS("farewell", leader->listen));
	hear(&mock, "PING");
	assert_int_equal(nearcast_publish(mock.recorder->client, "X", "1"), NEARCAST_OK);
	say(&mock, "+PONG\r\n");
	shutdown(mock.connection, SHUT_WR);
	nearcast_free(g_steal_pointer(&mock.recorder->client));
	assert_string_equal(mock.recorder->story->str, "connected ");

	g_autoptr(nearcast) reader =
		nearcast_new(&(struct nearcast_options){.servers = leader->listen});
	struct nearcast_update update;

	assert_int_equal(nearcast_get(reader, "X", &update), NEARCAST_OK);
	mock_clear(&mock);
	process_stop(leader);
}

static void loopback_addresses_from_afar_are_not_learned(void **state)
{
	struct server_list list;

	assert_true(server_list_init(&list, "a:1, b:2"));
	server_list_learn(
		&list,
		"{\"source\": \"hub:7\", \"nodes\": [{\"name\":\"source\",\"listen\":\"b:2\"},"
		"{\"name\":\"\\\"listen\\\":\\\"trap:1\",\"listen\":\"127.0.0.1:9\"}]}",
		false);
	assert_string_equal(server_list_next(&list).text, "a:1");
	assert_string_equal(server_list_next(&list).text, "b:2");
	assert_string_equal(server_list_next(&list).text, "hub:7");
	assert_string_equal(server_list_next(&list).text, "a:1");
	server_list_clear(&list);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(silent_node_is_pinged_and_then_given_up),
		cmocka_unit_test(the_pace_is_asked_of_every_node),
		cmocka_unit_test(same_value_from_the_next_node_ends_the_nan),
		cmocka_unit_test(older_value_is_withheld_and_the_node_made_to_catch_up),
		cmocka_unit_test(clock_set_back_is_not_the_past),
		cmocka_unit_test(older_value_with_a_later_time_is_withheld),
		cmocka_unit_test(number_that_the_source_has_voided_is_withheld),
		cmocka_unit_test(one_item_shows_that_the_source_has_restarted),
		cmocka_unit_test(each_item_of_a_pattern_keeps_its_own_order),
		cmocka_unit_test(nonsense_costs_the_connection_and_nothing_more),
		cmocka_unit_test(clients_of_a_lost_node_do_not_return_together),
		cmocka_unit_test(client_that_is_freed_during_a_farewell_loses_no_value),
		cmocka_unit_test(loopback_addresses_from_afar_are_not_learned),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
