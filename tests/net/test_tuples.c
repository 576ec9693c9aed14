/* Tuples at real nodes, over each interface. */
#include "client/nearcast.h"
#include "tests/http/web.h"
#include "tests/lab/scratch.h"
#include "tests/net/nodes.h"

#include <math.h>

#define AT(node, ...) WORDS("nearcast", __VA_ARGS__, "--server", (node)->listen)
#define DIGITS_63 "123456789012345678901234567890123456789012345678901234567890123"

/* A repository whose source has a quote, which `feed` publishes, and the name Q for it. */
static struct process *start_desk(struct wire **feed)
{
	struct process *source = start_source("--define", "Q=[bid,ask]");

	*feed = wire_open(source);
	assert_answers(*feed, "MSET bid 100.00 ask 100.10", "OK");
	return start_repository(source, "--http", "127.0.0.1:0");
}

static void assert_prints(const char *const *words, const char *expected)
{
	g_auto(outcome) run = process_run(words, NULL);

	assert_contains(run.output, expected);
	assert_int_equal(run.status, 0);
}

static void redis_clients_get_json_text(void **state)
{
	struct wire *feed;
	struct process *desk = start_desk(&feed);
	struct wire *reader = wire_subscribe(desk, "Q@0.05"), *asker = wire_open(desk);

	assert_receives(reader, "[100.00,100.10]");
	assert_answers(feed, "MSET bid 100.01 ask 100.09", "OK");
	assert_answers(feed, "MSET bid 100.20 ask 100.30", "OK");
	assert_receives(reader, "[100.20,100.30]");
	assert_answers(asker, "MGET '=[ bid, ask-bid ]' =Q =[bid,never]",
	               "[[100.20,0.1] [100.20,100.30] NaN]");
	assert_answers(asker, "CLIENT STAMPS ON", "OK");
	assert_true(g_str_has_prefix(wire_ask(asker, "GET Q"), "[100.20,100.30] 1"));
	assert_answers(feed, "DEL ask", ":1");
	assert_receives(reader, "NaN");
}

static void http_gives_arrays(void **state)
{
	struct wire *feed;
	struct process *desk = start_desk(&feed);
	FILE *stream = web_stream(desk, "item=Q@0.05");

	assert_reading(web_read_event(stream), "Q", "[100.00,100.10]");
	assert_contains(web_get(desk, "/items/=%5Bask,bid%5D")->body, "\"value\":[100.10,100.00],");
	assert_contains(web_get(desk, "/items?search=Q")->body, "\"value\":[100.00,100.10],");
	fclose(stream);
}

static void the_longest_tuple_arrives_digit_for_digit(void **state)
{
	const char *channel = "=[bid,bid,bid,bid,bid,bid,bid,bid]";
	g_autoptr(GString) expected = g_string_new(NULL);
	struct wire *feed;
	struct process *desk = start_desk(&feed);

	wire_publish(feed, "bid", "." DIGITS_63);
	for (int i = 0; i < 8; i++)
		g_string_append_printf(expected, "%c0." DIGITS_63, i ? ',' : '[');
	g_string_append_c(expected, ']');
	assert_prints(AT(desk, "subscribe", channel, "--count", "1"), expected->str);
	assert_prints(AT(desk, "subscribe", channel, "--count", "1", "--json"), expected->str);
	assert_prints(AT(desk, "subscribe", channel, "--count", "1", "--csv"), expected->str);
}

static void the_library_gives_the_parts(void **state)
{
	struct wire *feed;
	struct nearcast *client =
		nearcast_new(&(struct nearcast_options){.servers = start_desk(&feed)->listen});
	struct nearcast_update update;
	double parts[3];

	assert_int_equal(nearcast_get(client, "Q@0.01", &update), NEARCAST_OK);
	assert_true(isnan(nearcast_number(&update)));
	assert_int_equal(nearcast_parts(&update, parts, 3), 2);
	assert_true(parts[0] == 100 && parts[1] == 100.1 && isnan(parts[2]));
	assert_int_equal(nearcast_parts(&update, NULL, 0), 2);
	assert_int_equal(nearcast_get(client, "=[bid,never]", &update), NEARCAST_OK);
	assert_int_equal(nearcast_parts(&update, parts, 1), 0);
	assert_true(isnan(parts[0]));
	nearcast_free(client);
}

static void a_tuple_is_no_operand_and_no_published_value(void **state)
{
	struct wire *feed;
	struct process *desk = start_desk(&feed);

	assert_contains(wire_ask(feed, "GET =[bid,ask]*2"), "column 11: a tuple must be the whole");
	assert_contains(wire_ask(feed, "GET =abs([bid,ask])"),
	                "column 6: a tuple must be the whole");
	assert_contains(wire_ask(feed, "GET =1/[bid]"), "a tuple must be the whole");
	assert_contains(wire_ask(feed, "GET =[[bid],ask]"), "a tuple must be the whole");
	assert_contains(wire_ask(feed, "GET =[1,2,3,4,5,6,7,8,9]"), "at most 8 parts");
	assert_contains(wire_ask(feed, "GET =[]"), "expected a number");
	assert_contains(wire_ask(feed, "GET =[bid"), "\"]\" at the end");
	assert_contains(wire_ask(feed, "GET =avg(Q,1m)"), "\"Q\" is a tuple");
	assert_contains(wire_ask(feed, "GET =[Q,bid]"), "\"Q\" is a tuple");
	assert_contains(wire_ask(feed, "PUBLISH X [1,2]"), "a tuple cannot be published");
	g_auto(outcome) line = process_run(AT(desk, "publish"), "X [1,2]\n");

	assert_contains(line.errors, "a tuple cannot be published");
}

static void a_tuple_is_refused_for_as_long_as_it_spans_sources(void **state)
{
	struct process *first = start_source("--name", "first", "--define", "Q=[A,B]");
	struct process *desk = start_repository(first, NULL);
	struct wire *asker = wire_open(desk);

	assert_answers(asker, "MSET A 1 B 2", "OK");
	struct wire *reader = wire_subscribe(desk, "=[A,B]"), *named = wire_subscribe(desk, "Q");

	assert_receives(reader, "[1,2]");
	assert_receives(named, "[1,2]");
	struct process *second =
		start_source("--name", "second", "--owns", "B", "--join", first->listen);

	wire_await_answer(wire_open(second), "MSET B 3", "OK");
	assert_receives(reader, "NaN");
	assert_receives(named, "NaN");
	wire_await_answer(asker, "GET =[A,B]", "spans sources");
	assert_contains(wire_ask(asker, "GET =[B,A]@1"), "spans sources");
	assert_answers(asker, "GET =Q+B", "NaN");

	g_free(nodes_stop(second));
	wire_await_answer(asker, "RETIRE second", "OK");
	wire_await_answer(asker, "MSET B 4", "OK");
	assert_receives(reader, "[1,4]");
	assert_receives(named, "[1,4]");
	assert_fails(2, "does not own \"B\"", SOURCE("--owns", "A", "--define", "AQ=[A,B]"));
}

static void a_trace_gives_one_tuple_for_each_time(void **state)
{
	assert_true(g_file_set_contents("quotes.csv",
	                                "time,item,value\n1,bid,1.00\n1,ask,1.10\n2,bid,1.20\n"
	                                "2,ask,1.30\n3,bid,1.2\n4,ask,NaN\n5,ask,1.40\n",
	                                -1, NULL));
	assert_prints(WORDS("nearcast", "trace", "quotes.csv", "--define", "Q=[bid,ask]"),
	              "time,item,value\n1.000,Q,\"[1.00,1.10]\"\n2.000,Q,\"[1.20,1.30]\"\n"
	              "4.000,Q,NaN\n5.000,Q,\"[1.2,1.40]\"\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		node_test(redis_clients_get_json_text),
		node_test(http_gives_arrays),
		node_test(the_longest_tuple_arrives_digit_for_digit),
		node_test(the_library_gives_the_parts),
		node_test(a_tuple_is_no_operand_and_no_published_value),
		node_test(a_tuple_is_refused_for_as_long_as_it_spans_sources),
		node_test(a_trace_gives_one_tuple_for_each_time),
	};

	return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
