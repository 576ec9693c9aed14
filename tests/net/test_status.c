/* What STATUS and `nearcast status` show of links, health and events. */
#include "tests/net/nodes.h"
#include "tests/support/testing.h"

#define STATUS(node, ...) WORDS("nearcast", "status", "--server", (node)->listen, __VA_ARGS__)

#define assert_matches(text, pattern)                                      \
	do {                                                               \
		if (!g_regex_match_simple(pattern, text, 0, 0))            \
			fail_msg("no match of %s in:\n%s", pattern, text); \
	} while (0)

static struct process *newyork, *london, *edge;

static void start_all(void)
{
	newyork = start_source("--name", "newyork", "--owns", "us/");
	london = start_source("--name", "london", "--owns", "fx/", "--owns", "uk/", "--join",
	                      newyork->listen);
	edge = start_repository(newyork, "--name", "edge");
}

static void any_node_shows_every_source_and_its_links(void **state)
{
	start_all();
	assert_answers(wire_open(london), "PUBLISH fx/X 1", ":0");
	wire_await_value(wire_subscribe(edge, "fx/X"), "1");
	for (struct process **node = (struct process *[]){newyork, london, edge, NULL}; *node;
	     node++) {
		g_auto(outcome) json = process_run(STATUS(*node, "--json"), NULL);
		g_auto(outcome) dot = process_run(STATUS(*node, "--dot"), NULL);
		g_auto(outcome) one = process_run(STATUS(*node, "--item", "fx/X"), NULL);

		assert_contains(json.output, "\"role\":\"source\",\"owns\":[\"us/\"],\"load\"");
		assert_contains(json.output,
		                "\"role\":\"source\",\"owns\":[\"fx/\",\"uk/\"],\"load\"");
		assert_contains(json.output, "\"role\":\"repository\",\"load\"");
		assert_contains(dot.output, "\"newyork\" -> \"edge\" [style=dashed];");
		assert_contains(dot.output, "\"london\" -> \"edge\";");
		assert_matches(one.output, "^NODE.*\nlondon .*\n└─ edge ");
	}
}

static void a_source_that_is_away_is_shown_so(void **state)
{
	start_all();
	nodes_kill(newyork);
	wire_await_answer(wire_open(edge), "STATUS", "\"away\":true");
	wire_await_answer(wire_open(london), "STATUS", "\"away\":true");
	g_auto(outcome) tree = process_run(STATUS(edge, NULL), NULL);

	assert_int_equal(tree.status, 0);
	assert_string_equal(tree.errors, "");
	assert_contains(tree.output, "\n└─ edge ");
	assert_contains(tree.output, "  away   us/*\n");
	assert_contains(tree.output, "  up     fx/* uk/*\n");
	assert_matches(tree.output, "\nedge +degraded +the source newyork is away\n");
	assert_matches(tree.output, " edge +lost the source newyork at ");
}

/* The others cannot dial it, as nothing listens at the address that it gives. */
static void the_links_of_a_source_behind_nat_come_from_its_repositories(void **state)
{
	newyork = start_source("--name", "newyork", "--owns", "us/");
	edge = start_repository(newyork, "--name", "edge");
	struct process *plant = start_source("--name", "plant", "--owns", "plant/", "--join",
	                                     newyork->listen, "--advertise", "127.0.0.1:1");

	wire_publish(wire_open(plant), "plant/T", "1");
	wire_await_value(wire_subscribe(edge, "plant/T"), "1");
	g_auto(outcome) all = process_run(STATUS(newyork, "--json"), NULL);
	g_auto(outcome) one = process_run(STATUS(edge, "--item", "plant/T"), NULL);

	assert_matches(
		all.output,
		"\"source\":\"plant\",\"from\":\"(plant|newyork)\",\"to\":\"edge\",\"items\":1");
	assert_int_equal(one.status, 0);
	assert_matches(one.output, "^NODE.*\nplant .*\n(.*─ newyork .*\n)?.*─ edge ");
}

static void a_repository_says_who_feeds_it_and_whom_it_feeds(void **state)
{
	struct process *source = start_source("--degree", "1");
	struct process *relay = start_repository(source, "--name", "relay");

	edge = start_repository(source, "--name", "edge");
	g_auto(outcome) idle = process_run(STATUS(source, NULL), NULL);

	assert_matches(idle.output,
	               "\nsource +\\S+ +0 +0 .*\n└─ relay \\(idle link\\) +\\S+ +0 +0 ");
	wire_publish(wire_open(source), "X", "1");
	wire_await_value(wire_subscribe(edge, "X"), "1");
	for (const char *const *command = WORDS("STATUS", "STATUS X"); *command; command++)
		assert_contains(
			wire_ask(wire_open(relay), "%s", *command),
			"\"from\":\"source\",\"to\":\"relay\",\"items\":1},{\"source\":\"source\","
			"\"from\":\"relay\",\"to\":\"edge\",\"items\":1,");
	assert_contains(wire_ask(wire_open(relay), "STATUS Y"), "\"links\":[]");
	g_auto(outcome) busy = process_run(STATUS(source, NULL), NULL);

	assert_matches(busy.output, "\nsource +\\S+ +0 +1 .*\n└─ relay +\\S+ +1 +1 ");
}

static void lost_repositories_stay_listed_until_they_are_back(void **state)
{
	struct process *source = start_source(NULL);
	struct process *killed = start_repository(source, "--name", "killed");
	struct process *frozen = start_repository(source, "--name", "frozen");
	struct wire *wire = wire_open(source);

	g_free(nodes_stop(start_repository(source, "--name", "stopped")));
	nodes_kill(killed);
	node_freeze(frozen);
	wire_await_answer(wire, "STATUS", "{\"name\":\"frozen\",\"state\":\"silent\"");
	g_auto(outcome) tree = process_run(STATUS(source, NULL), NULL);

	assert_matches(tree.output, "\nfrozen +silent +since 2");
	assert_matches(tree.output, "\nkilled +lost +since 2");
	assert_matches(tree.output, "\nstopped +left +since 2");
	assert_matches(tree.output, " source +lost frozen: it has gone silent\n");

	start_repository(source, "--name", "killed");
	wire_await_answer(wire, "STATUS", "{\"name\":\"killed\",\"listen\"");
	assert_null(strstr(wire_ask(wire, "STATUS"), "{\"name\":\"killed\",\"state\""));
	nodes_kill(frozen);
}

static void a_reader_with_nan_shows_at_its_node_and_at_the_source(void **state)
{
	const char *reason = "\"state\":\"degraded\",\"reasons\":[{\"kind\":\"nan\",\"text\":\"1 "
			     "of 1 subscriptions has NaN\"}";
	struct process *source = start_source(NULL);
	struct wire *publisher = wire_open(source);

	edge = start_repository(source, NULL);
	assert_contains(wire_ask(wire_open(edge), "STATUS"), "\"health\":{\"state\":\"ok\"");
	wire_publish(publisher, "X", "NaN");
	wire_await_value(wire_subscribe(edge, "X"), "NaN");
	assert_contains(wire_ask(wire_open(edge), "STATUS"), reason);
	wire_await_answer(publisher, "STATUS", reason);
	nodes_kill(source);
	wire_await_answer(wire_open(edge), "STATUS", "\"health\":{\"state\":\"down\"");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		node_test(any_node_shows_every_source_and_its_links),
		node_test(a_source_that_is_away_is_shown_so),
		node_test(the_links_of_a_source_behind_nat_come_from_its_repositories),
		node_test(a_repository_says_who_feeds_it_and_whom_it_feeds),
		node_test(lost_repositories_stay_listed_until_they_are_back),
		node_test(a_reader_with_nan_shows_at_its_node_and_at_the_source),
	};

	return cmocka_run_group_tests_name("status", tests, NULL, NULL);
}
