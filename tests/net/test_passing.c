/* Writes that a node passes on to the owner of their items. */
#include "tests/net/nodes.h"
#include "tests/support/certificate.h"

#include <signal.h>

#define IMPATIENT "--stale-after", "400ms"

static void the_owners_replies_come_back_in_order(void **state)
{
	struct process *source = start_source("--define", "double=2*A");
	struct wire *wire = wire_open(start_repository(source, NULL));
	struct wire *reader = wire_subscribe(source, "A");

	wire_send(wire, "PUBLISH A 1\r\nPING\r\nPUBLISH A x\r\nSETNX A 2\r\nMSET B 1 C 2\r\n"
	                "PUBLISH double 1\r\nMSETAT 9 B 3\r\nPUBLISH B 4 AT 8\r\nFROB\r\n"
	                "MULTI\r\nDEL C D\r\nECHO hi\r\nSETNX D 5\r\nEXEC\r\nMGET B C D\r\n"
	                "MULTI\r\nGET E\r\nPUBLISH E 6\r\nGET D\r\nEXEC\r\nDEL A\r\n*x");
	for (const char *const *reply =
	             WORDS(":1", "PONG", "-ERR \"x\" is not", ":0", "OK",
	                   "-ERR \"double\" is computed", "OK", ":-1", "-ERR unknown", "OK",
	                   "QUEUED", "QUEUED", "QUEUED", "[:1 hi :1]", "[3 null 5]", "OK", "QUEUED",
	                   "QUEUED", "QUEUED", "[null :", ":1", "-ERR Protocol error", "closed");
	     *reply; reply++)
		assert_contains(wire_read(wire), *reply);
	assert_receives(reader, "1");
	assert_receives(reader, "NaN");
}

static void a_publisher_that_ends_its_input_gets_its_replies(void **state)
{
	struct wire *wire = wire_open(start_repository(start_source(NULL), NULL));

	wire_send(wire, "MSET A 1\r\nDEL A");
	wire_end_output(wire);
	assert_reads(wire, "OK");
	assert_reads(wire, ":1");
	assert_reads(wire, "closed");
}

static void a_burst_through_a_node_reaches_its_readers_whole(void **state)
{
	enum { BURST = 5000 };
	struct process *source = start_source("--define", "samples=count(X,1h)");
	struct process *repository = start_repository(source, NULL);
	struct wire *publisher = wire_open(repository);
	struct wire *reader = wire_subscribe(repository, "X");

	wire_publish(publisher, "X", "0");
	wire_await_value(reader, "0");
	wire_publish_range(publisher, "X", 1, BURST);
	assert_answers(wire_open(source), "GET samples", "5001");
	for (int i = 1; i <= BURST; i++)
		assert_int_equal(g_ascii_strtoll(wire_read_value(reader), NULL, 10), i);
}

static void both_nodes_must_allow_the_publishers_token(void **state)
{
	const char *join = secret_file_new("j"), *publish = secret_file_new("p");
	struct process *source =
		start_source("--join-token-file", join, "--publish-token-file", publish);
	struct process *closed = start_repository(source, "--join-token-file", join);
	struct process *other = start_repository(source, "--join-token-file", join,
	                                         "--publish-token-file", secret_file_new("q"));
	struct process *open =
		start_repository(source, "--join-token-file", join, "--open", "publish");
	struct wire *wire = wire_open_as(start_repository(source, "--join-token-file", join,
	                                                  "--publish-token-file", publish),
	                                 "p");

	assert_contains(wire_ask(wire_open(closed), "AUTH p"), "-WRONGPASS");
	assert_contains(wire_ask(wire_open_as(closed, "j"), "PUBLISH X 1"), "-NOPERM nobody may");
	assert_contains(wire_ask(wire_open_as(other, "q"), "PUBLISH X 1"), "-NOPERM the owner");
	assert_contains(wire_ask(wire_open(open), "DEL X"), "-NOPERM the owner");
	assert_contains(wire_ask(wire_open_as(open, "j"), "PUBLISH X 1"), "-NOPERM the owner");
	assert_answers(wire, "SETNX X 1", ":1");
	assert_answers(wire, "AUTH j", "OK");
	assert_contains(wire_ask(wire, "PUBLISH X 2"), "-NOPERM");
}

/* A node whose join token is also the owner's publish token must not lend it to anyone. */
static void a_node_never_shows_its_own_token_for_a_publisher(void **state)
{
	const char *both = secret_file_new("j");
	struct process *source =
		start_source("--join-token-file", both, "--publish-token-file", both);
	struct process *open =
		start_repository(source, "--join-token-file", both, "--open", "publish");
	struct wire *wire = wire_open_as(open, "j");

	assert_contains(wire_ask(wire_open(open), "PUBLISH X 1"), "-NOPERM the owner");
	assert_answers(wire, "PUBLISH X 1", ":0");
	assert_answers(wire, "RESET", "RESET");
	assert_contains(wire_ask(wire, "PUBLISH X 2"), "-NOPERM the owner");
}

static struct wire *hold(const struct process *node, const char *item)
{
	struct wire *wire = wire_open(node);

	assert_answers(wire, "CLIENT HOLD ON", "OK");
	assert_string_equal(wire_ask(wire, "PUBLISH %s 1", item), ":0");
	return wire;
}

static void a_hold_ends_with_the_connection_or_the_node(void **state)
{
	struct process *source = start_source(IMPATIENT);
	struct process *stays = start_repository(source, NULL);
	struct process *dies = start_repository(source, NULL);
	struct process *freezes = start_repository(source, NULL);
	struct wire *quits = hold(stays, "quits"), *releases = hold(stays, "releases");
	struct wire *reader = wire_open(source);

	hold(stays, "stays");
	hold(dies, "dies");
	hold(freezes, "freezes");
	assert_answers(quits, "QUIT", "OK");
	assert_answers(releases, "CLIENT HOLD OFF", "OK");
	wire_close(releases);
	wire_close(hold(stays, "closes"));
	nodes_kill(dies);
	node_freeze(freezes);
	wire_await_answer(reader, "MGET closes dies freezes", "[NaN NaN NaN]");
	assert_answers(reader, "MGET stays quits releases", "[1 1 1]");
	nodes_kill(freezes);
}

static void an_owner_that_is_away_gives_an_error(void **state)
{
	struct process *source = start_source(IMPATIENT);
	struct wire *wire = wire_open(start_repository(source, NULL));

	assert_answers(wire, "MSET X 1", "OK");
	node_freeze(source);
	wire_send(wire, "MSET X 2\r\nPING");
	assert_contains(wire_read(wire), "may or may not have been done");
	assert_reads(wire, "PONG");
	assert_contains(wire_ask(wire, "MSET X 3"), "-UNAVAILABLE");
	assert_contains(wire_ask(wire, "DEL X"), "nothing was done");
	kill(source->pid, SIGCONT);
	wire_await_answer(wire, "MSET Y 4", "OK");
	assert_string_not_equal(wire_ask(wire_open(source), "GET X"), "3");
}

static void a_quick_restart_of_the_owner_refuses_nothing(void **state)
{
	struct process *source = start_source("--stale-after", "20s");
	struct wire *wire = wire_open(start_repository(source, NULL));
	g_autofree char *address = g_strdup(source->listen);

	assert_answers(wire, "SETNX X 1", ":1");
	g_free(nodes_stop(source));
	wire_send(wire, "SETNX X 2\r\nSETNX X 3");
	nodes_start(WORDS("nearcast", "source", "--listen", address, "--data", "none"));
	assert_reads(wire, ":1");
	assert_reads(wire, ":0");
}

static void a_restart_under_load_refuses_and_loses_nothing(void **state)
{
	enum { BURST = 3000 };
	g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
	struct process *source = start_source("--stale-after", "20s", "--data", folder);
	struct wire *wire = wire_open(start_repository(source, NULL));
	g_autofree char *address = g_strdup(source->listen);
	g_autoptr(GString) burst = g_string_new("PING");

	for (int i = 0; i < BURST; i++)
		g_string_append_printf(burst, "\r\nSETNX new/%d 1\r\nDEL new/%d", i, i - 1);
	wire_send(wire, "%s", burst->str);
	assert_reads(wire, "PONG");
	assert_reads(wire, ":1");
	g_free(nodes_stop(source));
	source = nodes_start(WORDS("nearcast", "source", "--listen", address, "--data", folder));
	assert_reads(wire, ":0");
	for (int i = 2; i < 2 * BURST; i++)
		assert_reads(wire, ":1");
	g_free(nodes_stop(source));
	g_auto(outcome) removal = process_run(WORDS("rm", "-r", folder), NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		node_test(the_owners_replies_come_back_in_order),
		node_test(a_publisher_that_ends_its_input_gets_its_replies),
		node_test(a_burst_through_a_node_reaches_its_readers_whole),
		node_test(both_nodes_must_allow_the_publishers_token),
		node_test(a_node_never_shows_its_own_token_for_a_publisher),
		node_test(a_hold_ends_with_the_connection_or_the_node),
		node_test(an_owner_that_is_away_gives_an_error),
		node_test(a_quick_restart_of_the_owner_refuses_nothing),
		node_test(a_restart_under_load_refuses_and_loses_nothing),
	};

	return cmocka_run_group_tests_name("passing writes on", tests, NULL, NULL);
}
