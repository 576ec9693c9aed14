/* Publishers whose items belong to several sources. */
#include "tests/net/nodes.h"
#include "tests/support/certificate.h"

#include <signal.h>

#define IMPATIENT "--stale-after", "400ms"
#define LONDON "--name", "london", "--owns", "fx/", IMPATIENT
#define AT(node, ...) WORDS("nearcast", __VA_ARGS__, "--server", (node)->listen)

static struct process *newyork, *london, *edge;

static void start_all(const char *prefix_of_newyork)
{
	newyork = start_source("--name", "newyork", "--owns", prefix_of_newyork, IMPATIENT);
	london = start_source(LONDON, "--join", newyork->listen);
	edge = start_repository(newyork, NULL);
	wire_await_answer(wire_open(newyork), "DEL fx/none", ":0");
}

static void restart_london(void)
{
	london = start_source(LONDON, "--join", newyork->listen);
}

static void replies_of_several_owners_keep_their_order(void **state)
{
	start_all("us/");
	for (struct process **node = (struct process *[]){newyork, london, edge, NULL}; *node;
	     node++) {
		struct wire *wire = wire_open(*node);

		wire_send(wire,
		          "SETNX fx/A 1\r\nSETNX us/A 2\r\nSETNX fx/A 3\r\nPING\r\n"
		          "MSETAT 9 us/A 4 us/B 5\r\nMSETAT 9 fx/B 6\r\nPUBLISH us/B 7 AT 8\r\n"
		          "MULTI\r\nDEL fx/B\r\nSETNX fx/B 8\r\nEXEC\r\n"
		          "DEL us/A fx/A us/B fx/B fx/C\r\nDEL us/A fx/A");
		for (const char *const *reply =
		             WORDS(":1", ":1", ":0", "PONG", "OK", "OK", ":-1", "OK", "QUEUED",
		                   "QUEUED", "[:1 :1]", ":4", ":0");
		     *reply; reply++)
			assert_reads(wire, *reply);
	}
}

static void a_batch_needs_one_owner_and_every_item_needs_one(void **state)
{
	static const char spans[] = "one batch cannot span sources: \"us/A\" belongs to the source "
				    "\"newyork\", and \"fx/A\" to the source \"london\"";

	start_all("us/");
	struct wire *wire = wire_open(newyork);

	assert_answers(wire, "MSET us/A 1", "OK");
	assert_contains(wire_ask(wire, "MSET us/A 2 fx/A 2"), spans);
	wire_send(wire, "MULTI\r\nDEL us/A fx/A\r\nEXEC");
	assert_reads(wire, "OK");
	assert_reads(wire, "QUEUED");
	assert_contains(wire_read(wire), spans);
	for (const char *const *command =
	             WORDS("PUBLISH uk/A 1", "MSET us/A 3 uk/A 3", "DEL us/A fx/A uk/A");
	     *command; command++)
		assert_contains(wire_ask(wire, "%s", *command), "no source owns \"uk/A\"");
	assert_answers(wire, "MGET us/A fx/A", "[1 null]");
	assert_fails(1, spans, AT(edge, "publish", "us/A", "1", "fx/A", "1"));
}

static void each_owner_judges_the_token_for_itself(void **state)
{
	const char *join = secret_file_new("j"), *ours = secret_file_new("p");

	newyork = start_source("--owns", "us/", "--join-token-file", join, "--publish-token-file",
	                       ours);
	london = start_source(LONDON, "--join", newyork->listen, "--join-token-file", join,
	                      "--publish-token-file", secret_file_new("q"));
	struct wire *wire = wire_open(newyork);

	assert_answers(wire, "AUTH p", "OK");
	wire_await_answer(wire, "PUBLISH fx/A 1", "-NOPERM the owner");
	assert_answers(wire, "SETNX us/A 1", ":1");
	assert_contains(wire_ask(wire, "DEL fx/A us/A"), "-NOPERM done at other sources only");
	assert_answers(wire, "SETNX us/A 2", ":1");
}

static void one_connection_holds_and_releases_at_every_owner(void **state)
{
	start_all("us/");
	struct wire *quits = wire_open(newyork), *closes = wire_open(newyork),
		    *reader = wire_open(edge);

	wire_send(quits, "CLIENT HOLD ON\r\nMSET us/Q 1\r\nMSET fx/Q 1\r\nQUIT");
	for (int i = 0; i < 4; i++)
		assert_reads(quits, "OK");
	wire_send(closes, "CLIENT HOLD ON\r\nMSET us/C 1\r\nMSET fx/C 1");
	for (int i = 0; i < 3; i++)
		assert_reads(closes, "OK");
	wire_close(closes);
	wire_await_answer(reader, "MGET us/C fx/C us/Q fx/Q", "[NaN NaN 1 1]");
}

/* London has not been given up when the second write arrives, so the replies are still to come. */
static void a_write_is_made_while_an_earlier_one_waits_for_another_owner(void **state)
{
	newyork = start_source("--owns", "us/", "--stale-after", "1m");
	london = start_source("--name", "london", "--owns", "fx/", "--stale-after", "1m", "--join",
	                      newyork->listen);
	struct wire *wire = wire_open(start_repository(newyork, NULL));

	node_freeze(london);
	wire_send(wire, "SETNX fx/A 1\r\nMSET us/A 2");
	wire_await_answer(wire_open(newyork), "GET us/A", "2");
	kill(london->pid, SIGCONT);
	assert_reads(wire, ":1");
	assert_reads(wire, "OK");
}

static void a_feed_goes_on_without_one_owner_and_restores_it(void **state)
{
	start_all("us/");
	struct process *feed = process_start(AT(edge, "publish"));
	struct wire *reader = wire_open(newyork);

	process_write(feed, "us/A 1\nfx/A 1\nfx/B 1\n");
	wire_await_answer(reader, "MGET us/A fx/A fx/B", "[1 1 1]");
	nodes_kill(london);
	process_write(feed, "fx/A 2\n");
	process_await_error(feed, "keeping the latest values");
	process_write(feed, "us/A 3\n");
	wire_await_answer(reader, "GET us/A", "3");
	restart_london();
	wire_await_answer(reader, "MGET us/A fx/A fx/B", "[3 2 1]");
	process_kill(feed);
	wire_await_answer(reader, "MGET us/A fx/A fx/B", "[NaN NaN NaN]");
}

static void what_a_retired_source_had_is_restored_at_the_next_owner(void **state)
{
	start_all("");
	struct process *feed = process_start(AT(edge, "publish", "--keep"));
	struct wire *reader = wire_open(newyork);

	process_write(feed, "fx/A 1\n");
	wire_await_answer(reader, "GET fx/A", "1");
	nodes_kill(london);
	process_write(feed, "fx/B 2\n");
	process_await_error(feed, "keeping the latest values");
	wire_await_answer(reader, "RETIRE london", "OK");
	wire_await_answer(reader, "MGET fx/A fx/B", "[1 2]");
	g_auto(outcome) ended = process_finish(feed);

	assert_int_equal(ended.status, 0);
}

static void replay_makes_an_instant_of_each_owners_rows(void **state)
{
	start_all("us/");
	struct wire *spread = wire_subscribe(newyork, "=\"us/ask\"-\"us/bid\"");

	assert_receives(spread, "NaN");
	g_auto(outcome) ended = process_run(AT(edge, "replay", "-", "--speed", "max"),
	                                    "time,us/bid,fx/A,us/ask\n0,1,5,2\n1,3,6,4\n2,4,7,6\n");

	assert_int_equal(ended.status, 0);
	assert_receives(spread, "1");
	assert_receives(spread, "2");
	assert_answers(wire_open(london), "GET fx/A", "7");
}

/* The rows for London outnumber what may be unconfirmed, so some come once it is known away. */
static void replay_does_not_wait_for_one_of_its_owners(void **state)
{
	g_autoptr(GString) rows = g_string_new("time,us/A,fx/A\n");

	for (int row = 0; row <= 5000; row++)
		g_string_append_printf(rows, "%d,%d,%d\n", row, row, row);
	start_all("us/");
	nodes_kill(london);
	struct process *replay =
		process_start(AT(edge, "replay", secret_file_new(rows->str), "--speed", "max"));
	struct wire *reader = wire_open(newyork);

	wire_await_answer(reader, "GET us/A", "5000");
	restart_london();
	g_auto(outcome) ended = process_finish(replay);

	assert_int_equal(ended.status, 0);
	assert_answers(wire_open(london), "GET fx/A", "5000");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		node_test(replies_of_several_owners_keep_their_order),
		node_test(a_batch_needs_one_owner_and_every_item_needs_one),
		node_test(each_owner_judges_the_token_for_itself),
		node_test(one_connection_holds_and_releases_at_every_owner),
		node_test(a_write_is_made_while_an_earlier_one_waits_for_another_owner),
		node_test(a_feed_goes_on_without_one_owner_and_restores_it),
		node_test(what_a_retired_source_had_is_restored_at_the_next_owner),
		node_test(replay_makes_an_instant_of_each_owners_rows),
		node_test(replay_does_not_wait_for_one_of_its_owners),
	};

	return cmocka_run_group_tests_name("several owners", tests, NULL, NULL);
}
