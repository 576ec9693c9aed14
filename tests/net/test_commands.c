/* What a Redis client sees. */
#include "tests/net/nodes.h"
#include "tests/support/certificate.h"

static void what_stock_clients_open_with_is_answered(void **state)
{
	struct wire *client = wire_open(start_source(NULL));

	assert_contains(wire_ask(client, "HELLO"), "[server nearcast version ");
	assert_contains(wire_ask(client, "HELLO 4"), "-NOPROTO");
	assert_contains(wire_ask(client, "HELLO 3 SETNAME"), "-ERR HELLO takes");
	assert_answers(client, "hello 3 setname desk",
	               "{server nearcast version 6.2.0 mode standalone role master proto :3 id :1 "
	               "modules []}");
	assert_answers(client, "CLIENT GETNAME", "desk");
	assert_answers(client, "CLIENT SETNAME floor", "OK");
	assert_answers(client, "CLIENT SETINFO LIB-NAME redis-py", "OK");
	assert_answers(client, "CLIENT ID", ":1");
	assert_contains(wire_ask(client, "CLIENT MAINT_NOTIFICATIONS ON"),
	                "-ERR unknown subcommand");
	assert_answers(client, "SELECT 0", "OK");
	assert_answers(client, "COMMAND DOCS", "{}");
	assert_answers(client, "AUTH unneeded", "OK");
	assert_contains(wire_ask(client, "INFO"), "\r\nloading:0\r\n");
	assert_contains(wire_ask(client, "INFO server"), "\r\nredis_version:");
	assert_contains(wire_ask(client, "FLUSHALL"), "-ERR unknown command \"FLUSHALL\"");
	assert_answers(client, "PUBLISH X",
	               "-ERR wrong number of arguments; write PUBLISH item value [AT seconds]");
	assert_answers(client, "ECHO 'a b'", "a b");
	assert_answers(client, "QUIT\r\nPING", "OK");
	assert_reads(client, "closed");
}

static void values_come_back_digit_for_digit(void **state)
{
	struct wire *client = wire_open(start_source(NULL));

	assert_answers(client, "GET X", "null");
	assert_answers(client, "SETNX X 101.10", ":1");
	assert_answers(client, "SETNX X 5", ":0");
	assert_answers(client, "GET X@1%", "101.10");
	assert_answers(client, "GET =2*X", "202.2");
	assert_answers(client, "PUBLISH X inf", ":0");
	assert_answers(client, "GET X", "NaN");
	assert_answers(client, "SETNX X 5", ":0");
}

static void all_acknowledgements_come_before_any_value(void **state)
{
	struct process *source = start_source(NULL);
	struct wire *publisher = wire_open(source);
	struct wire *client = wire_open(source);

	wire_publish(publisher, "A", "1");
	wire_publish(publisher, "B", "2");
	assert_answers(client, "SUBSCRIBE A@0.050 B A@0.050", "[subscribe A@0.050 :1]");
	assert_reads(client, "[subscribe B :2]");
	assert_reads(client, "[subscribe A@0.050 :2]");
	assert_reads(client, "[message A@0.050 1]");
	assert_reads(client, "[message B 2]");
	assert_answers(publisher, "PUBLISH B 3", ":1");
	assert_reads(client, "[message B 3]");
}

static void a_subscriber_in_resp2_only_listens(void **state)
{
	struct wire *client = wire_subscribe(start_source(NULL), "X");

	assert_answers(client, "PING", "[pong ]");
	assert_answers(client, "PING here", "[pong here]");
	assert_contains(wire_ask(client, "GET X"), "-ERR GET cannot follow a subscription");
	assert_answers(client, "UNSUBSCRIBE Y", "[unsubscribe Y :1]");
	assert_answers(client, "PUNSUBSCRIBE", "[punsubscribe null :1]");
	assert_answers(client, "UNSUBSCRIBE", "[unsubscribe X :0]");
	assert_answers(client, "PING", "PONG");
}

static void a_subscriber_in_resp3_does_anything(void **state)
{
	struct process *source = start_source(NULL);
	struct wire *old = wire_subscribe(source, "X");
	struct wire *client = wire_open(source);

	wire_ask(client, "HELLO 3");
	assert_answers(client, "SUBSCRIBE X", "<subscribe X :1>");
	assert_answers(client, "PING", "PONG");
	assert_answers(client, "PUBLISH X 1", "<message X 1>");
	assert_reads(client, ":2");
	assert_reads(old, "[message X 1]");
	assert_answers(client, "RESET", "RESET");
	assert_answers(client, "PUBLISH X 2", ":1");
	assert_answers(client, "SUBSCRIBE Y", "[subscribe Y :1]");
}

static void patterns_take_in_later_items_at_any_node(void **state)
{
	struct process *source = start_source(NULL);
	struct wire *publisher = wire_open(source);
	struct wire *client = wire_open(start_repository(source, NULL));

	wire_publish(publisher, "t/a", "1");
	assert_answers(client, "PSUBSCRIBE t/*@1", "[psubscribe t/*@1 :1]");
	assert_reads(client, "[pmessage t/*@1 t/a 1]");
	wire_publish(publisher, "other", "2");
	wire_publish(publisher, "t/b", "3");
	assert_reads(client, "[pmessage t/*@1 t/b 3]");
	assert_answers(client, "PUNSUBSCRIBE t/*@1", "[punsubscribe t/*@1 :0]");
}

static void the_longest_channel_comes_back_whole(void **state)
{
	struct wire *client = wire_open(start_source(NULL));
	g_autofree char *channel = g_strdup_printf("=1+1@%*s1", 60000, "");
	g_autofree char *message = g_strdup_printf("[message %s 2 ", channel);

	assert_answers(client, "CLIENT STAMPS ON", "OK");
	assert_contains(wire_ask(client, "SUBSCRIBE '%s'", channel), channel);
	assert_contains(wire_read(client), message);
}

static void stamps_add_the_time_and_tell_of_absence(void **state)
{
	struct process *source = start_source(NULL);
	struct wire *client = wire_open(source);
	struct wire *plain = wire_subscribe(source, "X");

	assert_answers(client, "CLIENT STAMPS ON", "OK");
	assert_answers(client, "GET X", "null");
	assert_answers(client, "SUBSCRIBE X", "[subscribe X :1]");
	assert_reads(client, "[message X ]");
	wire_publish(wire_open(source), "X", "1.50");
	assert_true(
		g_regex_match_simple("^\\[message X 1.50 \\d{19} \\d+]$", wire_read(client), 0, 0));
	assert_receives(plain, "1.50");
}

static void replies_stay_in_order_behind_a_get_that_waits(void **state)
{
	struct process *source = start_source(NULL);
	struct wire *client = wire_open(start_repository(source, NULL));

	wire_publish(wire_open(source), "X", "7");
	wire_send(client, "GET X@1\r\nECHO between\r\nGET Y\r\nPING");
	wire_end_output(client);
	assert_reads(client, "7");
	assert_reads(client, "between");
	assert_reads(client, "null");
	assert_reads(client, "PONG");
	assert_reads(client, "closed");
}

/* One by one they would take 100 round trips of 400 ms, which is longer than a wire waits. */
static void gets_behind_one_that_waits_share_its_round_trip(void **state)
{
	const char *delays = secret_file_new("from,to,ms\nsource,far,200\n");
	struct process *source = start_source("--delays", delays, "--stale-after", "1m");
	struct process *far = start_repository(source, "--name", "far", "--delays", delays);
	struct wire *client = wire_open(far);
	g_autoptr(GString) commands = g_string_new("GET bad@x\r\n");

	wire_publish(wire_open(source), "done", "1");
	for (int i = 0; i < 100; i++)
		g_string_append_printf(commands, "GET item%d\r\n", i);
	wire_send(client, "GET done\r\n%s", commands->str);
	wire_await_answer(wire_open(source), "PUBLISH item99 7", ":1");
	assert_reads(client, "1");
	assert_contains(wire_read(client), "not a tolerance");
	for (int i = 0; i < 99; i++)
		assert_reads(client, "null");
}

static void a_get_takes_a_copy_only_if_that_is_close_enough(void **state)
{
	struct process *source = start_source(NULL), *repository = start_repository(source, NULL);
	struct wire *publisher = wire_open(source), *client = wire_open(repository);

	wire_publish(publisher, "X", "100");
	assert_receives(wire_subscribe(repository, "X@1000"), "100");
	wire_publish(publisher, "X", "101");
	assert_answers(client, "GET X@2000", "100");
	assert_answers(client, "GET X@0.5", "101");
}

static void a_repository_names_its_source(void **state)
{
	struct process *source = start_source(NULL);
	struct wire *client = wire_open(start_repository(source, "--name", "london"));
	g_autofree char *member = g_strdup_printf("\"source\":\"%s\"", source->listen);

	assert_contains(wire_ask(client, "STATUS"), member);
	assert_contains(wire_ask(client, "STATUS"), "\"nodes\":[{\"name\":\"london\"");
}

static void status_shows_who_feeds_whom(void **state)
{
	struct process *source = start_source(NULL);
	struct wire *client = wire_open(source);

	start_repository(source, "--name", "a \"b\"", "--want", "X@1");
	wire_await_answer(client, "STATUS X", "\"level\":0,\"dependents\":[\"a \\\"b\\\"\"]");
	assert_contains(wire_ask(client, "STATUS"), "\"level\":1,\"dependents\":[]");
	assert_contains(wire_ask(client, "STATUS Y"), "\"level\":0,\"dependents\":[]");
}

static void bad_arguments_are_named_and_do_no_harm(void **state)
{
	static const char *const bad[][2] = {
		{"SUBSCRIBE X@", "X@"},
		{"SUBSCRIBE X@-1", "-1"},
		{"SUBSCRIBE X@nan", "nan"},
		{"SUBSCRIBE X X@abc", "abc"},
		{"PSUBSCRIBE X@1%%", "1%%"},
		{"GET X@abc", "abc"},
		{"PUBLISH X 1,5", "1,5"},
		{"PUBLISH X 1e999", "1e999"},
		{"PUBLISH \033[2J 1", "\\x1b[2J"},
		{"STATUS \xff", "\\xff"},
	};
	struct wire *client = wire_open(start_source(NULL));

	wire_publish(client, "X", "4");
	for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
		const char *reply = wire_ask(client, "%s", bad[i][0]);

		assert_contains(reply, "-ERR ");
		assert_contains(reply, bad[i][1]);
		assert_answers(client, "GET X", "4");
	}
}

static void a_malformed_frame_ends_only_its_connection(void **state)
{
	struct process *source = start_source(NULL);
	struct wire *client = wire_open(source);

	assert_answers(client, "PUBLISH X 1\r\n*1\r\n?\r\nPUBLISH X 2", ":0");
	assert_reads(client, "-ERR Protocol error: expected \"$\", not \"?\"");
	assert_reads(client, "closed");
	assert_answers(wire_open(source), "GET X", "1");
}

static void a_web_page_cannot_publish(void **state)
{
	struct process *source = start_source(NULL);
	struct wire *post = wire_open(source);
	struct wire *put = wire_open(source);

	assert_contains(wire_ask(post, "POST / HTTP/1.1\r\n\r\nPUBLISH X 1"), "--http");
	assert_reads(post, "closed");
	assert_contains(wire_ask(put, "PUT / HTTP/1.1\r\nhost: here\r\n\r\nPUBLISH X 1"), "-ERR");
	assert_contains(wire_read(put), "--http");
	assert_reads(put, "closed");
	assert_answers(wire_open(source), "GET X", "null");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		node_test(what_stock_clients_open_with_is_answered),
		node_test(values_come_back_digit_for_digit),
		node_test(all_acknowledgements_come_before_any_value),
		node_test(a_subscriber_in_resp2_only_listens),
		node_test(a_subscriber_in_resp3_does_anything),
		node_test(patterns_take_in_later_items_at_any_node),
		node_test(the_longest_channel_comes_back_whole),
		node_test(stamps_add_the_time_and_tell_of_absence),
		node_test(replies_stay_in_order_behind_a_get_that_waits),
		node_test(gets_behind_one_that_waits_share_its_round_trip),
		node_test(a_get_takes_a_copy_only_if_that_is_close_enough),
		node_test(a_repository_names_its_source),
		node_test(status_shows_who_feeds_whom),
		node_test(bad_arguments_are_named_and_do_no_harm),
		node_test(a_malformed_frame_ends_only_its_connection),
		node_test(a_web_page_cannot_publish),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
