/* What `nearcast status` shows of several sources. */
#include "tests/net/nodes.h"
#include "tests/support/testing.h"

#define STATUS(node, ...) WORDS("nearcast", "status", "--server", (node)->listen, __VA_ARGS__)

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
		assert_contains(dot.output, "\"newyork\" -> \"edge\"");
		assert_contains(dot.output, "\"london\" -> \"edge\"");
		assert_true(g_regex_match_simple("^NODE.*\nlondon .*\n└─ edge ", one.output, 0, 0));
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
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		node_test(any_node_shows_every_source_and_its_links),
		node_test(a_source_that_is_away_is_shown_so),
	};

	return cmocka_run_group_tests_name("status", tests, NULL, NULL);
}
