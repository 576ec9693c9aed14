/* Which values reach a subscriber, whether it keeps up or not. */
#include "tests/net/nodes.h"

enum { MOST_OLD_VALUES = 20000, BURST = 100000 };

/* In STATUS: a subscriber is paused, and has a value due. */
#define ONE_IS_OWED "\"backlog\":1,"

/* A reply comes behind every value that was due before it. */
static void assert_received_only(struct wire *client, const char *values)
{
	g_auto(GStrv) each = g_strsplit(values, " ", -1);

	for (char **value = each; *value; value++)
		assert_receives(client, *value);
	assert_answers(client, "PING", "[pong ]");
}

static void a_client_of_the_source_gets_just_what_it_needs(void **state)
{
	static const char *const cases[][4] = {
		{"T", "T@0.2", "20 20.15 20.30 20.45 20.60", "20 20.30 20.60"},
		{"X", "X@0.05", "100.00 100.05 100.09 100.10", "100.00 100.05 100.10"},
		{"D", "D@1", "5 nan nan 5", "5 NaN 5"},
		{"Z", "Z@10%", "0 0 0 0.001", "0 0.001"},
		{"P", "P@10%", "-100 -105 -109 -112", "-100 -112"},
		{"C", "C", "9007199254740992 9007199254740993",
	         "9007199254740992 9007199254740993"},
	};
	struct process *source = start_source(NULL);
	struct wire *publisher = wire_open(source);

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct wire *client = wire_subscribe(source, cases[i][1]);

		wire_publish(publisher, cases[i][0], cases[i][2]);
		assert_received_only(client, cases[i][3]);
	}
}

static void one_connection_holds_an_item_at_two_tolerances(void **state)
{
	struct process *source = start_source(NULL);
	struct wire *client = wire_subscribe(source, "X@0.1");

	assert_answers(client, "SUBSCRIBE X@1", "[subscribe X@1 :2]");
	wire_publish(wire_open(source), "X", "10 10.5 11.2");
	assert_reads(client, "[message X@0.1 10]");
	assert_reads(client, "[message X@1 10]");
	assert_reads(client, "[message X@0.1 10.5]");
	assert_received_only(client, "11.2 11.2");
}

static void a_second_subscriber_starts_from_the_current_value(void **state)
{
	struct process *source = start_source(NULL);
	struct wire *publisher = wire_open(source);
	struct wire *first = wire_subscribe(source, "N@1");

	wire_publish(publisher, "N", "24 24.8");
	struct wire *second = wire_subscribe(source, "N@1");

	wire_publish(publisher, "N", "23.5");
	assert_received_only(first, "24");
	assert_received_only(second, "24.8 23.5");
}

/* From another process, which goes on while the test does not read. */
static struct process *start_burst(const struct process *source, long count)
{
	g_autofree char *script =
		g_strdup_printf("seq -f 'PUBLISH X %%.0f' %ld | redis-cli -u redis://%s --pipe",
	                        count, source->listen);

	return process_start(WORDS("sh", "-c", script));
}

static void assert_burst_arrives_whole(const struct process *source, const struct process *node)
{
	struct wire *client = wire_subscribe(node, "X");
	struct wire *other = wire_open(source);

	wire_publish(other, "X", "0");
	assert_receives(client, "0");
	struct process *publisher = start_burst(source, BURST);

	for (long i = 1; i <= BURST; i++) {
		assert_int_equal(strtol(wire_read_value(client), NULL, 10), i);
		/* This makes the reader slower than the publisher, and shows that others go on. */
		if (i % 20 == 0)
			assert_answers(other, "PING", "PONG");
	}
	g_auto(outcome) published = process_finish(publisher);

	assert_int_equal(published.status, 0);
}

/* A long --stale-after makes the nodes patient with a test that has to share its core. */
static void a_burst_waits_for_a_reader_that_keeps_reading(void **state)
{
	struct process *alone = start_source("--stale-after", "10m");
	struct process *source = start_source("--stale-after", "10m", "--degree", "1");

	assert_burst_arrives_whole(alone, alone);
	start_repository(source, "--want", "X");
	assert_burst_arrives_whole(source, start_repository(source, "--want", "X"));
}

static void a_burst_goes_on_when_its_reader_leaves(void **state)
{
	struct process *source = start_source("--stale-after", "10h", "--expire-after", "20ms");
	struct wire *client = wire_subscribe(source, "X");
	struct wire *observer = wire_open(source);
	struct process *publisher = start_burst(source, BURST);

	/* The burst waits once the client is paused. X then expires, which the client is owed. */
	wire_await_answer(observer, "STATUS", ONE_IS_OWED);
	wire_close(client);
	g_auto(outcome) published = process_finish(publisher);

	assert_int_equal(published.status, 0);
}

/* Returns how many values it took. */
static long read_rising_to(struct wire *client, long last)
{
	long count = 0;

	for (long value = 0; value != last; count++) {
		long next = strtol(wire_read_value(client), NULL, 10);

		assert_true(next > value);
		value = next;
	}
	return count;
}

static void stalled_subscribers_skip_ahead_and_hold_up_nobody(void **state)
{
	enum { STALLED = 200, UPDATES = 300000, STRIDE = 1000 };
	struct process *source = start_source(NULL);
	struct wire *publisher = wire_open(source);
	struct wire *healthy = wire_subscribe(source, "X");
	struct wire *stalled[STALLED];

	for (int i = 0; i < STALLED; i++)
		stalled[i] = wire_subscribe(source, "X");
	for (long last = STRIDE; last <= UPDATES; last += STRIDE) {
		wire_publish_range(publisher, "X", last - STRIDE + 1, last);
		assert_int_equal(read_rising_to(healthy, last), STRIDE);
	}
	assert_answers(publisher, "PUBLISH X 300000", ":201");
	for (int i = 0; i < STALLED; i += 20)
		assert_in_range(read_rising_to(stalled[i], UPDATES), 1, MOST_OLD_VALUES);
}

static void a_blocked_subscriber_ends_on_the_last_jump(void **state)
{
	struct process *source = start_source(NULL);
	struct wire *publisher = wire_open(source);
	struct wire *client = wire_subscribe(source, "X@10");

	assert_answers(client, "SUBSCRIBE filler", "[subscribe filler :2]");
	wire_publish_range(publisher, "filler", 2000, 2000 + 2 * MOST_OLD_VALUES);
	wire_await_answer(publisher, "STATUS", ONE_IS_OWED);
	wire_publish(publisher, "X", "0 15 1000");
	while (!strstr(wire_read(client), "filler 42000]"))
		continue;
	assert_received_only(client, "1000");
}

static void items_expire_at_every_node_by_their_first_rule(void **state)
{
	struct process *source =
		start_source("--expire-after", "steady=1h", "--expire-after", "50ms");
	struct process *repository = start_repository(source, NULL);
	struct wire *publisher = wire_open(source);
	struct wire *steady = wire_subscribe(repository, "steady");
	struct wire *quiet = wire_subscribe(repository, "quiet");

	wire_publish(publisher, "steady", "20.0");
	wire_publish(publisher, "quiet", "1");
	wire_await_value(quiet, "NaN");
	assert_receives(wire_subscribe(source, "quiet@1"), "NaN");
	assert_receives(wire_subscribe(start_repository(source, NULL), "quiet@1"), "NaN");
	wire_publish(publisher, "steady", "20.0 21");
	assert_received_only(steady, "20.0 21");
}

static void a_defined_item_follows_its_expression(void **state)
{
	struct process *source = start_source("--define", "SPREAD = ASK - BID");
	struct wire *publisher = wire_open(source);

	wire_publish(publisher, "ASK", "1.7");
	wire_publish(publisher, "BID", "1.4");
	assert_answers(wire_open(start_repository(source, NULL)), "GET SPREAD", "0.3");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		node_test(a_client_of_the_source_gets_just_what_it_needs),
		node_test(one_connection_holds_an_item_at_two_tolerances),
		node_test(a_second_subscriber_starts_from_the_current_value),
		node_test(a_burst_waits_for_a_reader_that_keeps_reading),
		node_test(a_burst_goes_on_when_its_reader_leaves),
		node_test(stalled_subscribers_skip_ahead_and_hold_up_nobody),
		node_test(a_blocked_subscriber_ends_on_the_last_jump),
		node_test(items_expire_at_every_node_by_their_first_rule),
		node_test(a_defined_item_follows_its_expression),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
