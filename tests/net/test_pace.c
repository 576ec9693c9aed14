/* CLIENT PACE. A pace of a minute stands for one that does not run out. */
#include "tests/net/nodes.h"

static struct wire *open_paced(const struct process *node, const char *pace)
{
	struct wire *client = wire_open(node);

	wire_ask(client, "HELLO 3");
	assert_string_equal(wire_ask(client, "CLIENT PACE %s", pace), "OK");
	assert_answers(client, "SUBSCRIBE X", "<subscribe X :1>");
	return client;
}

static void an_idle_client_gets_a_value_at_once_and_then_only_replies(void **state)
{
	struct process *source = start_source(NULL);
	struct wire *publisher = wire_open(source);
	struct wire *client = open_paced(source, "1m");

	wire_publish(publisher, "X", "1");
	assert_reads(client, "<message X 1>");
	wire_publish(publisher, "X", "2 3");
	assert_answers(client, "SUBSCRIBE Y", "<subscribe Y :2>");
	assert_answers(client, "PING", "PONG");
	assert_answers(client, "CLIENT PACE OFF", "OK");
	assert_reads(client, "<message X 3>");
	wire_publish(publisher, "X", "4 5");
	assert_reads(client, "<message X 4>");
	assert_reads(client, "<message X 5>");
}

static void the_latest_value_comes_when_the_pace_runs_out(void **state)
{
	struct process *source = start_source(NULL);
	struct wire *publisher = wire_open(source);
	struct wire *client = open_paced(source, "1m");

	wire_publish(publisher, "X", "1");
	assert_reads(client, "<message X 1>");
	wire_publish(publisher, "X", "2 3");
	assert_answers(client, "CLIENT PACE 20ms", "OK");
	assert_reads(client, "<message X 3>");
	wire_publish(publisher, "X", "nan");
	assert_reads(client, "<message X NaN>");
	wire_publish(publisher, "X", "4");
	assert_reads(client, "<message X 4>");
}

/* With this --stale-after, a publisher that waited for the client would not finish. */
static void a_burst_neither_waits_for_a_paced_client_nor_floods_it(void **state)
{
	struct process *source = start_source("--stale-after", "10h");
	struct wire *client = open_paced(source, "1m");
	int count = 0;

	wire_publish_range(wire_open(source), "X", 1, 50000);
	wire_send(client, "PING");
	while (strcmp(wire_read(client), "PONG") != 0)
		count++;
	assert_in_range(count, 1, 2);
}

static void reset_ends_the_pace(void **state)
{
	struct process *source = start_source(NULL);
	struct wire *client = open_paced(source, "1m");

	assert_answers(client, "RESET", "RESET");
	assert_answers(client, "SUBSCRIBE X", "[subscribe X :1]");
	wire_publish(wire_open(source), "X", "1 2 3");
	assert_receives(client, "1");
	assert_receives(client, "2");
	assert_receives(client, "3");
}

static void a_bad_pace_is_refused_with_the_limits(void **state)
{
	static const char *const good[] = {"0", "0s", "off", "1ms", "0.25s", "60s"};
	static const char *const bad[] = {"250", "-1s", "999us", "61s", "soon", "''"};
	struct wire *client = wire_open(start_source(NULL));

	for (size_t i = 0; i < G_N_ELEMENTS(good); i++)
		assert_string_equal(wire_ask(client, "CLIENT PACE %s", good[i]), "OK");
	for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
		assert_contains(wire_ask(client, "CLIENT PACE %s", bad[i]),
		                "is not a pace; write a duration from 1ms to 60s");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		node_test(an_idle_client_gets_a_value_at_once_and_then_only_replies),
		node_test(the_latest_value_comes_when_the_pace_runs_out),
		node_test(a_burst_neither_waits_for_a_paced_client_nor_floods_it),
		node_test(reset_ends_the_pace),
		node_test(a_bad_pace_is_refused_with_the_limits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
