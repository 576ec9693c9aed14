/* The test plays the nodes itself, to say and to withhold exactly what it wants. */
#include "client/server_list.h"
#include "tests/client/recorder.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

struct stage {
	struct recorder *recorder;
	int listener;
	int node;
	char address[32];
	GString *heard;
};

static struct stage stage_new(int timeout_ms)
{
	struct stage stage = {.heard = g_string_new("")};

	stage.listener = fixture_listen(stage.address);
	stage.recorder = recorder_new((struct nearcast_options){
		.servers = stage.address, .only_listed = true, .timeout_ms = timeout_ms});
	return stage;
}

static void stage_clear(struct stage *stage)
{
	recorder_free(stage->recorder);
	close(stage->listener);
	close(stage->node);
	g_string_free(stage->heard, TRUE);
}

static void hear(struct stage *stage, const char *part)
{
	fixture_until(strstr(stage->heard->str, part))
	{
		char chunk[4096];

		nearcast_wait(stage->recorder->client, 1);
		ssize_t count = recv(stage->node, chunk, sizeof(chunk), MSG_DONTWAIT);

		g_string_append_len(stage->heard, chunk, MAX(count, 0));
	}
	g_string_erase(stage->heard, 0,
	               strstr(stage->heard->str, part) - stage->heard->str + (gssize)strlen(part));
}

static void say(struct stage *stage, const char *text)
{
	assert_int_equal(send(stage->node, text, strlen(text), MSG_NOSIGNAL), strlen(text));
}

static void push(struct stage *stage, const char *const *parts)
{
	g_autoptr(GString) frame = g_string_new("");

	g_string_printf(frame, ">%u\r\n", g_strv_length((char **)parts));
	for (; *parts; parts++)
		g_string_append_printf(frame, "$%zu\r\n%s\r\n", strlen(*parts), *parts);
	say(stage, frame->str);
}

static void pick_up(struct stage *stage)
{
	fixture_until(poll(&(struct pollfd){stage->listener, POLLIN, 0}, 1, 0) == 1)
		nearcast_wait(stage->recorder->client, 1);
	stage->node = accept(stage->listener, NULL, NULL);
	hear(stage, "STAMPS");
}

static void acknowledge(struct stage *stage, const char *command)
{
	hear(stage, command);
	push(stage, WORDS("acknowledged", "", "1"));
}

/* Like a node of release 0.1.0, it does not know CLIENT FAILOVER. */
static void serve(struct stage *stage)
{
	pick_up(stage);
	say(stage, "%2\r\n$5\r\nproto\r\n:3\r\n$7\r\nmodules\r\n*0\r\n-ERR\r\n+OK\r\n");
	acknowledge(stage, "SUBSCRIBE");
	recorder_expect(stage->recorder, "connected ");
}

static struct stage stage_holding_ten(int timeout_ms)
{
	struct stage stage = stage_new(timeout_ms);

	recorder_follow(stage.recorder, "X@1");
	serve(&stage);
	push(&stage, WORDS("message", "X@1", "10 5000 50"));
	recorder_expect(stage.recorder, "X=10 ");
	return stage;
}

static void change_node(struct stage *stage, const char *story)
{
	close(stage->node);
	recorder_expect(stage->recorder, story);
	serve(stage);
}

static void silent_node_is_pinged_and_then_given_up(void **state)
{
	struct stage stage = stage_holding_ten(900);

	hear(&stage, "PING");
	say(&stage, "+PONG\r\n");
	hear(&stage, "PING");
	assert_string_equal(stage.recorder->story->str, "");
	recorder_expect(stage.recorder, "disconnected X=NaN ");
	assert_contains(stage.recorder->text, "silent");
	stage_clear(&stage);
}

static void the_pace_is_asked_of_every_node(void **state)
{
	struct stage stage = stage_holding_ten(0);

	assert_int_equal(nearcast_set_pace(stage.recorder->client, 60001), NEARCAST_MISUSE);
	assert_int_equal(nearcast_set_pace(stage.recorder->client, 250), NEARCAST_OK);
	hear(&stage, "PACE\r\n$5\r\n250ms");
	close(stage.node);
	pick_up(&stage);
	say(&stage, "%1\r\n$5\r\nproto\r\n:3\r\n-ERR\r\n+OK\r\n");
	hear(&stage, "PACE\r\n$5\r\n250ms");
	hear(&stage, "SUBSCRIBE");
	stage_clear(&stage);
}

static void same_value_from_the_next_node_ends_the_nan(void **state)
{
	struct stage stage = stage_holding_ten(0);

	change_node(&stage, "disconnected X=NaN ");
	push(&stage, WORDS("message", "X@1", "NaN 0 0"));
	push(&stage, WORDS("message", "X@1", "10 5000 50"));
	recorder_expect(stage.recorder, "X=10 ");
	stage_clear(&stage);
}

static void older_value_is_withheld_and_the_node_made_to_catch_up(void **state)
{
	struct stage stage = stage_holding_ten(0);

	change_node(&stage, "disconnected X=NaN ");
	push(&stage, WORDS("message", "X@1", "9.5 5000 49"));
	hear(&stage, "GET\r\n$3\r\nX@0\r\n");
	say(&stage, "$12\r\n10.2 6000 51\r\n");
	acknowledge(&stage, "UNSUBSCRIBE");
	acknowledge(&stage, "SUBSCRIBE");
	push(&stage, WORDS("message", "X@1", "10.2 6000 51"));
	recorder_expect(stage.recorder, "X=10.2 ");
	stage_clear(&stage);
}

static void clock_set_back_is_not_the_past(void **state)
{
	struct stage stage = stage_holding_ten(0);

	change_node(&stage, "disconnected X=NaN ");
	push(&stage, WORDS("message", "X@1", "12 1000 51"));
	recorder_expect(stage.recorder, "X=12 ");
	stage_clear(&stage);
}

static void older_value_with_a_later_time_is_withheld(void **state)
{
	struct stage stage = stage_holding_ten(0);

	change_node(&stage, "disconnected X=NaN ");
	push(&stage, WORDS("message", "X@1", "9.5 9000 49"));
	hear(&stage, "GET\r\n$3\r\nX@0\r\n");
	assert_string_equal(stage.recorder->story->str, "");
	stage_clear(&stage);
}

static void number_that_the_source_has_voided_is_withheld(void **state)
{
	struct stage stage = stage_holding_ten(0);

	push(&stage, WORDS("message", "X@1", "NaN 6000 51"));
	change_node(&stage, "X=NaN disconnected ");
	push(&stage, WORDS("message", "X@1", "10 5000 50"));
	hear(&stage, "GET\r\n$3\r\nX@0\r\n");
	assert_string_equal(stage.recorder->story->str, "");
	stage_clear(&stage);
}

static void one_item_shows_that_the_source_has_restarted(void **state)
{
	struct stage stage = stage_new(0);

	recorder_follow(stage.recorder, "*@1");
	serve(&stage);
	push(&stage, WORDS("pmessage", "*@1", "A", "1 100 10"));
	push(&stage, WORDS("pmessage", "*@1", "B", "2 200 20"));
	change_node(&stage, "A=1 B=2 disconnected A=NaN B=NaN ");
	push(&stage, WORDS("pmessage", "*@1", "A", "3 300 2"));
	hear(&stage, "A@0");
	say(&stage, "$7\r\n3 300 2\r\n");
	acknowledge(&stage, "PUNSUBSCRIBE");
	acknowledge(&stage, "PSUBSCRIBE");
	push(&stage, WORDS("pmessage", "*@1", "A", "3 300 2"));
	push(&stage, WORDS("pmessage", "*@1", "B", "4 400 3"));
	recorder_expect(stage.recorder, "A=3 B=4 ");
	stage_clear(&stage);
}

static void each_item_of_a_pattern_keeps_its_own_order(void **state)
{
	struct stage stage = stage_new(0);

	recorder_follow(stage.recorder, "*@1");
	serve(&stage);
	push(&stage, WORDS("pmessage", "*@1", "A", "1 100 10"));
	push(&stage, WORDS("pmessage", "*@1", "B", "2 200 20"));
	recorder_expect(stage.recorder, "A=1 B=2 ");
	change_node(&stage, "disconnected A=NaN B=NaN ");
	push(&stage, WORDS("pmessage", "*@1", "A", "1 100 10"));
	push(&stage, WORDS("pmessage", "*@1", "B", "1.5 150 15"));
	hear(&stage, "B@0");
	say(&stage, "$8\r\n2 200 20\r\n");
	acknowledge(&stage, "PUNSUBSCRIBE");
	acknowledge(&stage, "PSUBSCRIBE");
	push(&stage, WORDS("pmessage", "*@1", "A", "1 100 10"));
	push(&stage, WORDS("pmessage", "*@1", "B", "2 200 20"));
	recorder_expect(stage.recorder, "A=1 B=2 ");
	stage_clear(&stage);
}

static void nonsense_costs_the_connection_and_nothing_more(void **state)
{
	static const char *const frames[] = {"HTTP/1.1 400\r\n", "+unasked\r\n",
	                                     "$999999999999\r\n", ">1\r\n$7\r\nmessage\r\n",
	                                     ">3\r\n$7\r\nmessage\r\n$3\r\nX@1\r\n$2\r\n11\r\n"};

	for (size_t i = 0; i < G_N_ELEMENTS(frames); i++) {
		struct stage stage = stage_holding_ten(0);

		say(&stage, frames[i]);
		recorder_expect(stage.recorder, "disconnected X=NaN ");
		stage_clear(&stage);
	}
}

static void clients_of_a_lost_node_do_not_return_together(void **state)
{
	g_autoptr(GHashTable) pauses = g_hash_table_new(NULL, NULL);

	for (int i = 0; i < 30; i++) {
		struct stage stage = stage_holding_ten(0);

		shutdown(stage.node, SHUT_RDWR);
		recorder_expect(stage.recorder, "disconnected X=NaN ");
		int pause = nearcast_interest(stage.recorder->client).timeout_ms;

		assert_in_range(pause, 0, 200);
		g_hash_table_add(pauses, GINT_TO_POINTER(pause / 10));
		stage_clear(&stage);
	}
	assert_true(g_hash_table_size(pauses) >= 5);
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
		cmocka_unit_test(loopback_addresses_from_afar_are_not_learned),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
