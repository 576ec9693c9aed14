/* Plain publishes that come together take a short way, which must change nothing. */
#include "tests/net/nodes.h"
#include "tests/support/certificate.h"

#define PUBLISH(item, digit) "*3\r\n$7\r\nPUBLISH\r\n$1\r\n" item "\r\n$1\r\n" digit "\r\n"

static void write_text(struct wire *wire, const char *text)
{
	assert_true(wire_write(wire, text, strlen(text)));
}

static struct wire *start_publishing(struct wire *wire)
{
	wire_publish(wire, "X", "0");
	return wire;
}

static void a_refusal_keeps_its_place_among_the_replies(void **state)
{
	struct process *source = start_source(NULL);
	struct wire *publisher = start_publishing(wire_open(source));
	struct wire *reader = wire_subscribe(source, "X");

	assert_receives(reader, "0");
	write_text(publisher, PUBLISH("X", "1") PUBLISH("X", "?") PUBLISH("Y", "2"));
	write_text(publisher, "*3\r\n$7\r\npublish\r\n$1\r\nX\r\n$1\r\n3\r\nGET Y\r\n");
	assert_reads(publisher, ":1");
	assert_contains(wire_read(publisher), "-ERR \"?\"");
	assert_reads(publisher, ":0");
	assert_reads(publisher, ":1");
	assert_reads(publisher, "2");
	assert_receives(reader, "1");
	assert_receives(reader, "3");
}

static void a_burst_may_be_cut_anywhere(void **state)
{
	const char burst[] = PUBLISH("X", "1") PUBLISH("X", "2");
	struct wire *publisher = start_publishing(wire_open(start_source(NULL)));

	for (size_t cut = sizeof(burst) / 2; cut < strlen(burst); cut++) {
		wire_write(publisher, burst, cut);
		assert_reads(publisher, ":0");
		write_text(publisher, burst + cut);
		assert_reads(publisher, ":0");
		assert_answers(publisher, "GET X", "2");
	}
}

static void each_value_of_a_long_burst_goes_to_its_own_item(void **state)
{
	enum { FIRST = 100, END = 700, ITEMS = 450 };
	struct wire *publisher = start_publishing(wire_open(start_source(NULL)));
	g_autoptr(GString) burst = g_string_new(NULL);

	for (int i = FIRST; i < END; i++)
		g_string_append_printf(burst, "*3\r\n$7\r\nPUBLISH\r\n$3\r\n%03d\r\n$3\r\n%d\r\n",
		                       i % ITEMS, i);
	for (int round = 0; round < 2; round++) {
		write_text(publisher, burst->str);
		for (int i = FIRST; i < END; i++)
			assert_reads(publisher, ":0");
	}
	for (int i = END - ITEMS; i < END; i++)
		assert_int_equal(strtol(wire_ask(publisher, "GET %03d", i % ITEMS), NULL, 10), i);
}

static void a_malformed_frame_is_refused_after_those_before_it(void **state)
{
	struct wire *publisher = start_publishing(wire_open(start_source(NULL)));

	write_text(publisher, PUBLISH("X", "1") PUBLISH("X", "22"));
	assert_reads(publisher, ":0");
	assert_contains(wire_read(publisher), "-ERR Protocol error");
	assert_reads(publisher, "closed");
}

static void a_burst_within_multi_is_queued(void **state)
{
	struct wire *publisher = start_publishing(wire_open(start_source(NULL)));

	assert_answers(publisher, "MULTI", "OK");
	write_text(publisher, PUBLISH("X", "1"));
	assert_reads(publisher, "QUEUED");
	assert_answers(publisher, "DISCARD", "OK");
	assert_answers(publisher, "GET X", "0");
}

static void a_publisher_that_has_subscribed_in_resp2_only_listens(void **state)
{
	struct wire *client = start_publishing(wire_open(start_source(NULL)));

	assert_answers(client, "SUBSCRIBE Y", "[subscribe Y :1]");
	write_text(client, PUBLISH("X", "1"));
	assert_contains(wire_read(client), "-ERR PUBLISH cannot follow a subscription");
}

static void a_publisher_that_has_given_up_its_token_is_refused(void **state)
{
	struct wire *client =
		wire_open(start_source("--publish-token-file", secret_file_new("secret")));

	assert_answers(client, "AUTH secret", "OK");
	assert_answers(start_publishing(client), "RESET", "RESET");
	write_text(client, PUBLISH("X", "1"));
	assert_contains(wire_read(client), "-NO");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		node_test(a_refusal_keeps_its_place_among_the_replies),
		node_test(a_burst_may_be_cut_anywhere),
		node_test(each_value_of_a_long_burst_goes_to_its_own_item),
		node_test(a_malformed_frame_is_refused_after_those_before_it),
		node_test(a_burst_within_multi_is_queued),
		node_test(a_publisher_that_has_subscribed_in_resp2_only_listens),
		node_test(a_publisher_that_has_given_up_its_token_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
