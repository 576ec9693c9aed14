/* Batches, own times, deletion and holds, over RESP. */
#include "tests/net/nodes.h"

#include <inttypes.h>

static void queue(struct wire *wire, const char *const *commands)
{
	assert_answers(wire, "MULTI", "OK");
	for (; *commands; commands++)
		assert_answers(wire, *commands, "QUEUED");
}

static void no_expression_sees_a_part_of_a_batch(void **state)
{
	struct process *source = start_source(NULL);
	struct wire *wire = wire_open(source);

	assert_answers(wire, "MSET bid 10 ask 11", "OK");
	struct wire *crossed = wire_subscribe(source, "=bid>ask");
	struct wire *high = wire_subscribe(source, "=bid>50");

	assert_receives(crossed, "0");
	assert_receives(high, "0");
	assert_answers(wire, "MSET bid 20 ask 21", "OK");
	queue(wire, WORDS("PUBLISH bid 99", "PUBLISH bid 30", "PUBLISH ask 31"));
	assert_answers(wire, "EXEC", "[:0 :0 :0]");
	assert_answers(wire, "MGET bid ask@1 none =ask-bid", "[30 31 null 1]");
	assert_answers(wire, "PUBLISH bid nan", ":0");
	assert_receives(crossed, "NaN");
	assert_receives(high, "NaN");
}

static void each_value_of_a_batch_is_a_sample(void **state)
{
	struct wire *wire = wire_open(start_source("--define", "volume=sum(price*size,1h)"));

	assert_answers(wire, "MSET price 2 size 100 price 3 size 100", "OK");
	assert_answers(wire, "GET volume", "500");
}

static void a_batch_is_all_or_nothing(void **state)
{
	struct wire *wire = wire_open(start_source("--define", "double=2*A"));

	assert_contains(wire_ask(wire, "MSET A 1 B x"), "-ERR for \"B\", \"x\" is not a");
	assert_contains(wire_ask(wire, "MSET A 1 B"), "each item needs a value");
	assert_contains(wire_ask(wire, "MSET A 1 double 2"), "computed by the source");
	queue(wire, WORDS("PUBLISH A 1", "DEL double"));
	assert_contains(wire_ask(wire, "EXEC"), "-EXECABORT \"double\" is computed");
	for (const char *const *bad = WORDS("PUBLISH B x", "FROB", "GET", "SUBSCRIBE A", "MULTI");
	     *bad; bad++) {
		queue(wire, WORDS("PUBLISH A 1"));
		assert_contains(wire_ask(wire, "%s", *bad), "-ERR");
		assert_contains(wire_ask(wire, "EXEC"), "-EXECABORT");
	}
	queue(wire, WORDS("PUBLISH A 1"));
	assert_answers(wire, "DISCARD", "OK");
	queue(wire, WORDS("PUBLISH A 1"));
	assert_answers(wire, "RESET", "RESET");
	assert_answers(wire, "EXEC", "-ERR EXEC without MULTI");
	assert_answers(wire, "DISCARD", "-ERR DISCARD without MULTI");
	assert_answers(wire, "MGET A =count(\"*\")", "[null 0]");
}

static void a_transaction_answers_every_command_in_order(void **state)
{
	struct process *source = start_source(NULL);
	struct wire *wire = wire_open(source);

	queue(wire, WORDS("GET A", "SETNX A 1", "PING", "SETNX A 2", "MSET B 2 C 3", "DEL C D",
	                  "ECHO hi", "MGET A C", "GET =A+B"));
	assert_answers(wire, "EXEC", "[null :1 PONG :0 OK :1 hi [1 null] 3]");
	queue(wire, WORDS(NULL));
	assert_answers(wire, "EXEC", "[]");

	struct wire *remote = wire_open(start_repository(source, NULL));

	queue(remote, WORDS("GET A", "MGET B C"));
	wire_send(remote, "EXEC\r\nPING");
	assert_reads(remote, "[1 [2 null]]");
	assert_reads(remote, "PONG");
}

/* Each read is `=A>n`, and there are too many to parse in one turn. */
static void queue_many_alerts(struct wire *wire, GString *replies, const char *reply)
{
	for (int command = 0; command < 4; command++) {
		g_autoptr(GString) text = g_string_new("MGET");

		for (int i = 0; i < 1000; i++) {
			g_string_append_printf(text, " =A>%d", 10 + command * 1000 + i);
			g_string_append_printf(replies, "%s%s", i ? " " : "[", reply);
		}
		g_string_append(replies, "] ");
		assert_answers(wire, text->str, "QUEUED");
	}
}

static void reads_that_are_parsed_in_slices_keep_their_place_in_a_batch(void **state)
{
	struct process *source = start_source(NULL);
	struct wire *wire = wire_open(source), *quitter = wire_open(source);
	g_autoptr(GString) replies = g_string_new("[");
	g_autoptr(GString) unread = g_string_new(NULL);

	queue(quitter, WORDS(NULL));
	queue_many_alerts(quitter, unread, "NaN");
	wire_send(quitter, "EXEC");
	wire_close(quitter);
	assert_answers(wire, "PUBLISH A 1", ":0");
	queue(wire, WORDS(NULL));
	queue_many_alerts(wire, replies, "0");
	assert_answers(wire, "MSET A 9999", "QUEUED");
	g_string_append(replies, "OK ");
	queue_many_alerts(wire, replies, "1");
	assert_answers(wire, "GET A", "QUEUED");
	wire_send(wire, "EXEC\r\nPING");
	assert_reads(wire, g_string_append(replies, "9999]")->str);
	assert_reads(wire, "PONG");
}

static void a_batch_has_at_most_ten_thousand_items(void **state)
{
	struct wire *wire = wire_open(start_source(NULL));

	for (int extra = 1; extra >= 0; extra--) {
		assert_answers(wire, "MULTI", "OK");
		for (int command = 0; command < 10; command++) {
			g_autoptr(GString) text = g_string_new("MSET");

			for (int i = 0; i < 1000; i++)
				g_string_append_printf(text, " %d.%d 1", command, i);
			assert_answers(wire, text->str, "QUEUED");
		}
		if (extra)
			assert_contains(wire_ask(wire, "PUBLISH X 1"), "at most 10000 items");
		assert_contains(wire_ask(wire, "EXEC"), extra ? "-EXECABORT" : "[OK OK");
		assert_answers(wire, "GET =count(\"*\")", extra ? "0" : "10000");
	}
}

static void a_late_value_is_ignored(void **state)
{
	struct wire *wire = wire_open(start_source(NULL));
	gint64 now = g_get_real_time() / G_USEC_PER_SEC;

	assert_answers(wire, "CLIENT STAMPS ON", "OK");
	assert_answers(wire, "PUBLISH X 1 AT 1000.25", ":0");
	assert_answers(wire, "PUBLISH X 2 at 1000.249999999", ":-1");
	assert_contains(wire_ask(wire, "GET X"), "1 1000250000000 ");
	assert_answers(wire, "PUBLISH X 3 AT 1000.25", ":0");
	assert_answers(wire, "PUBLISH X 4", ":0");
	assert_answers(wire, "PUBLISH X 5 AT 999", ":-1");
	queue(wire, WORDS("PUBLISH Y 1", "MSET Z 1", "PUBLISH X 6 AT 999"));
	assert_answers(wire, "EXEC", "[:-1 :-1 :-1]");
	queue(wire, WORDS("PUBLISH Y 1 AT 20", "PUBLISH Y 2 AT 10"));
	assert_answers(wire, "EXEC", "[:-1 :-1]");
	assert_answers(wire, "MSETAT 999 Y 1 X 6", ":-1");
	assert_answers(wire, "MGET Y Z", "[null null]");
	assert_answers(wire, "MSETAT 1001 Y 1 X 7", "OK");
	assert_contains(wire_ask(wire, "GET Y"), "1 1001000000000 ");
	assert_string_equal(wire_ask(wire, "PUBLISH X 8 AT %" PRId64, now + 30), ":0");
	assert_contains(wire_ask(wire, "PUBLISH X 9 AT %" PRId64 "000", now), "a minute ahead");
	assert_contains(wire_ask(wire, "PUBLISH X 9 AT 1e30"), "a minute ahead");
	assert_contains(wire_ask(wire, "PUBLISH X 9 AT -1"), "is not a time");
	assert_contains(wire_ask(wire, "PUBLISH X 9 AT nan"), "is not a time");
	assert_contains(wire_ask(wire, "PUBLISH X 9 AT"), "[AT seconds]");
}

static void a_deleted_item_is_nan_and_matches_nothing_at_any_node(void **state)
{
	struct process *source = start_source(NULL);
	struct process *repository = start_repository(source, NULL);
	struct wire *wire = wire_open(source);

	assert_answers(wire, "MSET tank/1 100 tank/2 200", "OK");
	struct wire *reader = wire_subscribe(repository, "tank/2");
	struct wire *total = wire_subscribe(source, "=sum(\"tank/*\")");
	struct wire *least = wire_subscribe(source, "=min(\"tank/*\")");

	assert_receives(reader, "200");
	assert_answers(wire, "DEL tank/2 tank/2 tank/9", ":1");
	assert_receives(reader, "NaN");
	assert_answers(wire_open(repository), "GET tank/2", "null");
	assert_answers(wire, "SETNX tank/2 50", ":1");
	assert_receives(reader, "50");
	assert_answers(wire, "DEL tank/2", ":1");
	assert_answers(wire, "DEL tank/1", ":1");
	for (const char *const *value = WORDS("300", "100", "150", "100", "NaN"); *value; value++)
		assert_receives(total, *value);
	for (const char *const *value = WORDS("100", "50", "100", "NaN"); *value; value++)
		assert_receives(least, *value);
	assert_answers(wire, "MGET =count(\"tank/*\") =avg(\"tank/*\")", "[0 NaN]");
}

static void an_item_that_stays_nan_is_forgotten(void **state)
{
	struct wire *wire = wire_open(start_source("--forget-after", "kept=1h", "--forget-after",
	                                           "20ms", "--expire-after", "quiet=20ms"));

	assert_answers(wire, "MSET kept nan good 1 bad nan quiet 1", "OK");
	wire_await_answer(wire, "MGET kept good bad quiet", "[NaN 1 null null]");
}

#define STALE_AFTER_MS 50
#define start_impatient_source(...) \
	start_source("--stale-after", G_STRINGIFY(STALE_AFTER_MS) "ms", __VA_ARGS__)

/* A connection that has streamed NAME, and published NAME.once. */
static struct wire *feed(struct process *source, const char *name)
{
	struct wire *wire = wire_open(source);

	assert_string_equal(wire_ask(wire, "MSET %s 1 %s.once 1", name, name), "OK");
	g_usleep((STALE_AFTER_MS + 1) * 1000);
	assert_string_equal(wire_ask(wire, "PUBLISH %s 1", name), ":0");
	return wire;
}

/* Returns once every connection that has ended has had its effect. */
static void outlast_holds(struct process *source)
{
	struct wire *last = wire_open(source);

	assert_answers(last, "CLIENT HOLD ON", "OK");
	assert_answers(last, "PUBLISH last 1", ":0");
	wire_close(last);
	wire_await_answer(wire_open(source), "GET last", "NaN");
}

static void what_was_streamed_goes_nan_unless_it_is_released(void **state)
{
	struct process *source = start_impatient_source(NULL);
	struct wire *wire = wire_open(source);
	struct wire *feeds[] = {feed(source, "dies"), feed(source, "quits"), feed(source, "off"),
	                        feed(source, "taken"), feed(source, "all")};

	assert_answers(feeds[1], "QUIT", "OK");
	assert_answers(feeds[2], "CLIENT HOLD OFF", "OK");
	assert_answers(feeds[2], "PUBLISH off 2", ":0");
	assert_answers(wire, "PUBLISH taken 5", ":0");
	assert_answers(feeds[4], "CLIENT HOLD ON", "OK");
	assert_answers(wire, "GET dies", "1");
	for (size_t i = 0; i < G_N_ELEMENTS(feeds); i++)
		wire_close(feeds[i]);
	outlast_holds(source);
	assert_answers(wire, "MGET dies dies.once quits off taken all all.once",
	               "[NaN 1 1 2 5 NaN NaN]");
	assert_contains(wire_ask(wire, "CLIENT HOLD maybe"), "-ERR write CLIENT HOLD");
}

static void a_stream_is_seen_through_another_publishers_values(void **state)
{
	struct process *source = start_impatient_source(NULL);
	struct wire *first = feed(source, "X");
	struct wire *second = feed(source, "X");

	assert_answers(first, "PUBLISH X 2", ":0");
	wire_close(first);
	wire_await_answer(second, "GET X", "NaN");
}

static void explicit_holds_are_not_inferred(void **state)
{
	struct process *source = start_impatient_source("--hold", "explicit");

	wire_close(feed(source, "X"));
	outlast_holds(source);
	assert_answers(wire_open(source), "GET X", "1");
}

/* Returns the source's history. */
static uint64_t introduce(struct wire *wire, int connection)
{
	wire_ask(wire, "HELLO 3");
	assert_answers(wire, "CLIENT HOLD ON", "OK");
	uint64_t history = wire_history(wire_ask(wire, "CLIENT PUBLISHER 7 %d", connection));

	assert_reads(wire, ":0");
	return history;
}

/* Skips the pushes that give the time. */
static const char *ask_as_publisher(struct wire *wire, const char *command)
{
	const char *reply = wire_ask(wire, "%s", command);

	while (g_str_has_prefix(reply, "<clock"))
		reply = wire_read(wire);
	return reply;
}

static void a_dead_connections_backlog_undoes_nothing(void **state)
{
	struct process *source = start_source(NULL);
	struct wire *old = wire_open(source), *new = wire_open(source);

	introduce(new, 2);
	introduce(old, 1);
	assert_string_equal(ask_as_publisher(new, "RESTORE X 2 5 5 5 0 0"), ":1");
	assert_string_equal(ask_as_publisher(old, "PUBLISH X 1"), ":0");
	assert_string_equal(ask_as_publisher(old, "DEL X"), ":0");
	assert_answers(wire_open(source), "GET X", "2");
	assert_string_equal(ask_as_publisher(new, "RESTORE Y y 5 5 5 0 0"), "<unheld Y>");
	assert_reads(new, ":0");
	assert_contains(ask_as_publisher(new, "RESTORE Y 1 5 5 5 0 -1"), "five whole numbers");
	assert_contains(wire_ask(wire_open(source), "RESTORE Y 1 5 5 5 0 0"), "CLIENT PUBLISHER");
}

static void a_deletion_is_not_undone_however_many_follow_it(void **state)
{
	struct process *source = start_source(NULL);
	struct wire *wire = wire_open(source);
	struct wire *publisher = wire_open(source);
	g_autofree char *restore =
		g_strdup_printf("RESTORE X 1 5 5 5 0 %" PRIu64, introduce(publisher, 0));

	assert_answers(wire, "DEL X", ":0");
	for (int command = 0; command < 30; command++) {
		g_autoptr(GString) text = g_string_new("DEL");

		for (int i = 0; i < 1000; i++)
			g_string_append_printf(text, " %d.%d", command, i);
		assert_answers(wire, text->str, ":0");
	}
	assert_string_equal(ask_as_publisher(publisher, restore), "<unheld X>");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		node_test(no_expression_sees_a_part_of_a_batch),
		node_test(each_value_of_a_batch_is_a_sample),
		node_test(a_batch_is_all_or_nothing),
		node_test(a_transaction_answers_every_command_in_order),
		node_test(reads_that_are_parsed_in_slices_keep_their_place_in_a_batch),
		node_test(a_batch_has_at_most_ten_thousand_items),
		node_test(a_late_value_is_ignored),
		node_test(a_deleted_item_is_nan_and_matches_nothing_at_any_node),
		node_test(an_item_that_stays_nan_is_forgotten),
		node_test(what_was_streamed_goes_nan_unless_it_is_released),
		node_test(a_stream_is_seen_through_another_publishers_values),
		node_test(explicit_holds_are_not_inferred),
		node_test(a_dead_connections_backlog_undoes_nothing),
		node_test(a_deletion_is_not_undone_however_many_follow_it),
	};

	return cmocka_run_group_tests_name("publishing", tests, NULL, NULL);
}
