/* Several sources as real processes. */
#include "tests/store/stored_source.h"
#include "tests/support/certificate.h"

#define NEWYORK "--name", "newyork", "--owns", "us/"
#define LONDON(seed) "--name", "london", "--owns", "fx/", "--join", (seed)
#define RETIRE(node, ...) WORDS("nearcast", "retire", "--server", (node)->listen, __VA_ARGS__)
/* Nothing listens there, so a node that advertises it can only dial out. */
#define NOWHERE "--advertise", "127.0.0.1:1"

static void wrong_usage_is_named(void **state)
{
	const char *token = secret_file_new("p");

	assert_fails(2, "leave the * off", SOURCE("--owns", "us/*"));
	assert_fails(2, "repeat it for each one in \"fx/,uk/\"", SOURCE("--owns", "fx/,uk/"));
	assert_fails(2, "--owns: \"=x\" may not start", SOURCE("--owns", "=x"));
	assert_fails(2, "--join: \"b\" is not an address", SOURCE("--join", "127.0.0.1:1,b"));
	assert_fails(1, "--join-token-file or --open join",
	             SOURCE("--join", "127.0.0.1:1", "--publish-token-file", token));
	assert_fails(2, "give the --name of one source", WORDS("nearcast", "retire"));
}

static void refusals_name_the_owners(void **state)
{
	struct process *newyork = start_source(NEWYORK);
	struct process *london = start_source(LONDON(newyork->listen));
	struct wire *wire = wire_open(start_repository(london, NULL));

	assert_fails(1, "\"us/\" belongs to the source \"newyork\"",
	             SOURCE("--name", "boston", "--owns", "us/", "--join", london->listen));
	assert_contains(wire_ask(wire, "PUBLISH jp/N 1"), "-ERR no source owns \"jp/N\"");
	assert_contains(wire_ask(wire, "GET jp/N"), "-ERR no source owns \"jp/N\"");
	assert_contains(wire_ask(wire, "MSET us/A 1 fx/E 2"), "\"fx/E\" to the source \"london\"");
	assert_answers(wire, "MGET us/A fx/E", "[null null]");
	assert_fails(1, "is running", RETIRE(newyork, "london"));
}

static void an_expression_over_several_sources_takes_no_writes(void **state)
{
	static const char *const commands[] = {"PUBLISH =a1+b1 1", "MSET =a1+b1 1 a1 2",
	                                       "MSET a1 2 =a1+b1 1", "DEL b1 =a1+b1"};
	struct process *first = start_source("--name", "a", "--owns", "a");
	struct process *second =
		start_source("--name", "b", "--owns", "b", "--join", first->listen);
	struct wire *wires[] = {wire_open(second), wire_open(start_repository(second, NULL))};

	for (size_t i = 0; i < G_N_ELEMENTS(wires); i++)
		for (size_t j = 0; j < G_N_ELEMENTS(commands); j++)
			assert_contains(wire_ask(wires[i], "%s", commands[j]),
			                "-ERR \"=a1+b1\" is computed by the source");
}

static void the_store_keeps_claims_and_drops_lost_items(void **state)
{
	struct process *first = start_stored(NULL);

	assert_answers(wire_open(first), "MSET fx/E 1 X 2", "OK");
	nodes_kill(start_source(LONDON(first->listen)));
	assert_contains(wire_ask(wire_open(first), "MSET X 3 fx/E 4"), "the source \"source\"");
	stop_cleanly(first);

	first = start_stored(NULL);
	assert_answers(wire_open(first), "MGET fx/E X", "[NaN 2]");
	g_auto(outcome) retired = process_run(RETIRE(first, "london"), NULL);

	assert_int_equal(retired.status, 0);
	stop_cleanly(first);
	assert_answers(wire_open(start_stored(NULL)), "MGET fx/E X", "[null 2]");
}

static void a_repository_restarts_while_its_seed_is_away(void **state)
{
	struct process *newyork = start_source(NEWYORK);
	g_autofree char *seed = g_strdup(newyork->listen);

	wire_publish(wire_open(start_source(LONDON(seed))), "fx/E", "1");
	nodes_kill(start_source("--name", "gone", "--owns", "a/long/prefix/", "--join", seed));
	struct process *edge = nodes_start(REPOSITORY(seed, "--data", "edge"));

	/* This makes the file shorter. */
	wire_await_answer(wire_open(edge), "RETIRE gone", "OK");
	nodes_kill(edge);
	nodes_kill(newyork);
	assert_answers(wire_open(nodes_start(REPOSITORY(seed, "--data", "edge"))), "GET fx/E", "1");
}

static void a_write_waits_for_a_source_to_learn_the_owners(void **state)
{
	struct process *newyork = start_source(NEWYORK);
	struct process *london = start_source(LONDON(newyork->listen));
	struct process again = {0};

	g_strlcpy(again.listen, london->listen, sizeof(again.listen));
	g_free(nodes_stop(london));
	node_freeze(newyork);
	london = process_start(
		SOURCE(LONDON(newyork->listen), "--listen", again.listen, "--stale-after", "60s"));
	g_auto(outcome) up = {0};

	do {
		outcome_clear(&up);
		up = process_run(WORDS("nearcast", "status", "--server", again.listen), NULL);
	} while (strstr(up.errors, "refused"));
	struct wire *wire = wire_open(&again);

	wire_send(wire, "PUBLISH fx/E 1");
	assert_answers(wire_open(&again), "PING", "PONG");
	kill(newyork->pid, SIGCONT);
	assert_reads(wire, ":0");
	process_stop(london);
}

static void a_tunnel_keeps_to_tls_and_to_each_token(void **state)
{
	const char *pem = certificate_new("IP:127.0.0.1"), *join = secret_file_new("j");
	const char *own = secret_file_new("own"), *other = secret_file_new("other");
#define GUARD "--tls-cert", pem, "--tls-ca", pem, "--join-token-file", join, "--publish-token-file"
	struct process *cloud = start_source(GUARD, own);

	start_source(GUARD, own, "--name", "plant", "--owns", "plant/", "--join", cloud->listen,
	             NOWHERE);
	struct process *edge = start_repository(cloud, GUARD, own);
	struct wire *wire = wire_open_tls(edge);
	struct wire *stranger = wire_open_tls(start_repository(cloud, GUARD, other));

	process_await_error(edge, "reaching the source plant through another node");
	assert_answers(wire, "AUTH own", "OK");
	assert_answers(wire, "PUBLISH plant/T 1", ":0");
	assert_contains(wire_ask(wire, "RETIRE plant"), "takes the join token");
	assert_fails(1, "retiring a source takes the join token",
	             RETIRE(edge, "plant", "--tls-ca", pem, "--token-file", own));
	assert_answers(stranger, "AUTH other", "OK");
	assert_contains(wire_ask(stranger, "PUBLISH plant/T 2"), "takes the publish token");
	assert_answers(stranger, "AUTH j", "OK");
	assert_answers(stranger, "GET plant/T", "1");
}

static void status_shows_a_source_that_cannot_be_dialled(void **state)
{
	struct process *cloud = start_source(NEWYORK);

	start_source(LONDON(cloud->listen), NOWHERE);
	process_await_error(cloud, "london has joined");
	g_auto(outcome) status = {0};

	do {
		outcome_clear(&status);
		status = process_run(WORDS("nearcast", "status", "--server", cloud->listen), NULL);
	} while (strstr(status.output, "away"));
	assert_int_equal(status.status, 0);
	assert_contains(status.output, "fx/*");
	assert_contains(status.errors, "if it is behind NAT");
}

static void a_node_with_a_join_token_links_to_none_without(void **state)
{
	struct process *open = start_source(NEWYORK);

	assert_fails(1, "has no join token",
	             SOURCE(LONDON(open->listen), "--join-token-file", secret_file_new("j")));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		store_test(wrong_usage_is_named),
		store_test(refusals_name_the_owners),
		store_test(an_expression_over_several_sources_takes_no_writes),
		store_test(the_store_keeps_claims_and_drops_lost_items),
		store_test(a_repository_restarts_while_its_seed_is_away),
		store_test(a_write_waits_for_a_source_to_learn_the_owners),
		store_test(a_tunnel_keeps_to_tls_and_to_each_token),
		store_test(status_shows_a_source_that_cannot_be_dialled),
		store_test(a_node_with_a_join_token_links_to_none_without),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
