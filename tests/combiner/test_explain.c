/* `nearcast explain`, and delegation, among real nodes. */
#include "tests/lab/scratch.h"
#include "tests/net/nodes.h"

#define EXPLAIN(node, ...) WORDS("nearcast", "explain", "--server", (node)->listen, __VA_ARGS__)
#define SUM "=\"fx/X\"+\"uk/Y\"@20"

static char *explanation(const char *const *words)
{
	g_auto(outcome) run = process_run(words, NULL);

	assert_string_equal(run.errors, "");
	assert_int_equal(run.status, 0);
	return g_steal_pointer(&run.output);
}

static void assert_explains(const char *const *words, const char *expected)
{
	g_autofree char *output = explanation(words);

	assert_string_equal(output, expected);
}

static void one_source_does_all_the_work(void **state)
{
	struct process *source = start_source(NULL);
	struct process *repository = start_repository(source, NULL);

	wire_publish(wire_open(source), "A", "100");
	assert_explains(EXPLAIN(repository, "=100 * A@10"),
	                "=100*A\nevaluated at source, to within 10\n");
	assert_explains(EXPLAIN(source, "A"), "A\npublished at source, with every change\n");
	assert_explains(EXPLAIN(repository, "--json", "=A+B@1%"),
	                "{\"item\":\"=A+B\",\"how\":\"evaluated\",\"node\":\"source\","
	                "\"tolerance\":\"1%\",\"unknown\":[\"B\"]}\n");
	assert_fails(1, "column 4", EXPLAIN(repository, "=A+"));
	assert_fails(2, "is a pattern", EXPLAIN(repository, "A*"));
}

static void each_source_has_its_part_and_its_share(void **state)
{
	struct process *newyork = start_source("--name", "newyork", "--owns", "us/");
	struct process *london =
		start_source("--name", "london", "--owns", "fx/", "--join", newyork->listen);
	struct process *desk = start_repository(newyork, "--name", "desk");

	assert_answers(wire_open(newyork), "MSET us/A 100 us/B 200", "OK");
	wire_publish(wire_open(london), "fx/R", "2");
	assert_explains(
		EXPLAIN(desk, "=(100*\"us/A\"+50*\"us/B\")/\"fx/R\"@10"),
		"=(100*\"us/A\"+50*\"us/B\")/\"fx/R\"\n"
		"combined at desk, to within 10\n"
		"├─ =100*\"us/A\"+50*\"us/B\"\n"
		"│  evaluated at newyork, to within 9.35 (exact until it has moved more)\n"
		"└─ fx/R\n"
		"   published at london, to within 0.000935 (exact until it has moved more)\n");
	assert_explains(EXPLAIN(desk, "=avg(\"us/A\"+\"fx/R\",1m)"),
	                "=avg(\"us/A\"+\"fx/R\",1m)\n"
	                "combined at desk, with every change\n"
	                "├─ =\"us/A\"\n"
	                "│  evaluated at newyork, with every sample\n"
	                "└─ =\"fx/R\"\n"
	                "   evaluated at london, with every sample\n");
	assert_fails(1, "no source owns \"jp/N\"", EXPLAIN(desk, "=\"jp/N\"+\"fx/R\""));
	nodes_kill(london);
	wire_await_answer(wire_open(desk), "EXPLAIN =sum(\"*\")", "\"away\":true");
}

/* Two sources in Europe are 30 ms from two repositories in America, and from a third source. */
static void write_delays(void)
{
	static const char *const names[] = {"london", "paris", "source", "east", "west"};
	g_autoptr(GString) text = g_string_new("from,to,ms\n");

	for (size_t a = 0; a < G_N_ELEMENTS(names); a++)
		for (size_t b = 0; b < a; b++)
			g_string_append_printf(text, "%s,%s,%d\n", names[a], names[b],
			                       (a < 2) == (b < 2) ? 0 : 30);
	scratch_write("delays.csv", text->str);
}

#define DELAYED(name) "--name", name, "--delays", "delays.csv"

struct market {
	struct wire *feeds[2];
	long prices[2];
	GRand *random;
};

/* The last reply comes from across the ocean, which gives the nodes time to plan. */
static void trade(struct market *market, struct wire *american)
{
	static const char *const items[] = {"fx/X", "uk/Y"};

	for (int step = 0; step < 40; step++) {
		market->prices[step % 2] += g_rand_int_range(market->random, -5, 6);
		wire_ask(market->feeds[step % 2], "PUBLISH %s %ld", items[step % 2],
		         market->prices[step % 2]);
	}
	wire_ask(american, "PUBLISH uk/clock 1");
}

/* Returns which of the two has come to draw on the other. */
static int trade_until_reuse(struct market *market, struct process *const *nodes)
{
	struct wire *askers[] = {wire_open(nodes[0]), wire_open(nodes[1])};
	int node = 0;

	for (int round = 0;
	     !strstr(wire_ask(askers[node], "EXPLAIN '" SUM "'"), nodes[!node]->listen);
	     round++, node = !node) {
		assert_in_range(round, 0, 1000);
		trade(market, askers[node]);
	}
	return node;
}

static void a_neighbour_is_reused_and_its_work_taken_back_when_it_dies(void **state)
{
	write_delays();
	struct process *london = start_source(DELAYED("london"), "--owns", "uk/");
	struct process *paris =
		start_source(DELAYED("paris"), "--owns", "fx/", "--join", london->listen);
	struct process *desks[] = {start_repository(london, DELAYED("east")),
	                           start_repository(london, DELAYED("west"))};
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct market market = {{wire_open(paris), wire_open(london)}, {1000, 1000}, random};
	struct wire *readers[] = {wire_subscribe(desks[0], "'" SUM "'"),
	                          wire_subscribe(desks[1], "'" SUM "'")};
	int follower = trade_until_reuse(&market, desks);
	g_autofree char *chain = explanation(EXPLAIN(desks[follower], SUM));

	assert_contains(chain, "st, to within 20\n└─");
	assert_contains(chain,
	                follower ? "\n   combined at east, to" : "\n   combined at west, to");
	assert_contains(chain, "published at paris");
	assert_contains(chain, "published at london");
	nodes_kill(desks[!follower]);
	wire_ask(market.feeds[0], "PUBLISH fx/X 1000000");
	while (g_ascii_strtod(wire_read_value(readers[follower]), NULL) < 900000)
		continue;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		node_test(one_source_does_all_the_work),
		node_test(each_source_has_its_part_and_its_share),
		node_test(a_neighbour_is_reused_and_its_work_taken_back_when_it_dies),
	};

	return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
