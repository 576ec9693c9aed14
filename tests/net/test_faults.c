/* Faults on real processes. How long each repair took is printed, and not judged. */
#include "tests/net/nodes.h"
#include "tests/support/certificate.h"

#include <signal.h>

/* source -> middle -> edge, with a client at the edge that holds X = 10. */
struct chain {
	struct process *source, *middle, *edge;
	struct wire *publisher, *client;
};

static struct chain start_chain(const char *layout, const char *tagging)
{
	struct chain chain = {
		.source = start_source("--degree", "1", "--layout", layout, "--tagging", tagging)};

	chain.publisher = wire_open(chain.source);
	wire_publish(chain.publisher, "X", "10");
	chain.middle = start_repository(chain.source, "--name", "middle", "--want", "X@0.1");
	wire_await_answer(chain.publisher, "STATUS X", "\"dependents\":[\"middle\"]");
	chain.edge = start_repository(chain.source, "--name", "edge");
	chain.client = wire_subscribe(chain.edge, "X@1");
	assert_receives(chain.client, "10");
	wire_await_answer(chain.publisher, "STATUS X", "\"level\":1,\"dependents\":[\"edge\"]");
	return chain;
}

static void report(const char *what, gint64 since)
{
	print_message("%s after %ld ms\n", what, (long)(g_get_monotonic_time() - since) / 1000);
}

static void a_killed_repository_is_replaced_with_no_nan(void **state)
{
	static const char *const overlays[][2] = {{"items", "repository"}, {"levels", "source"}};

	for (size_t i = 0; i < G_N_ELEMENTS(overlays); i++) {
		struct chain chain = start_chain(overlays[i][0], overlays[i][1]);
		gint64 start = g_get_monotonic_time();

		nodes_kill(chain.middle);
		wire_publish(chain.publisher, "X", "20");
		assert_receives(chain.client, "20");
		report("fed again", start);
	}
}

static void a_frozen_repository_is_replaced_and_comes_back(void **state)
{
	struct chain chain = start_chain("items", "repository");
	struct wire *behind = wire_open(chain.middle);
	gint64 start = g_get_monotonic_time();

	assert_answers(behind, "GET X@0.1", "10");
	node_freeze(chain.middle);
	wire_publish(chain.publisher, "X", "20");
	wire_await_value(chain.client, "20");
	report("fed again", start);

	wire_send(behind, "GET X@0.1");
	kill(chain.middle->pid, SIGCONT);
	assert_string_not_equal(wire_read(behind), "10");
	wire_await_answer(behind, "GET X@0.1", "20");
}

static void a_source_that_was_frozen_takes_its_repositories_back(void **state)
{
	struct chain chain = start_chain("items", "repository");

	node_freeze(chain.source);
	assert_receives(chain.client, "NaN");
	process_await_error(chain.middle, "lost the source");
	process_await_error(chain.edge, "lost the source");
	kill(chain.source->pid, SIGCONT);
	assert_receives(chain.client, "10");
	wire_publish(chain.publisher, "X", "20");
	assert_receives(chain.client, "20");
	g_autofree char *log = nodes_stop(chain.source);

	assert_contains(log, "middle is back");
	assert_contains(log, "edge is back");
}

static void a_repository_hands_its_dependents_over_before_it_ends(void **state)
{
	struct chain chain = start_chain("items", "repository");

	g_free(nodes_stop(chain.middle));
	assert_contains(wire_ask(chain.publisher, "STATUS X"),
	                "\"level\":0,\"dependents\":[\"edge\"]");
	wire_publish(chain.publisher, "X", "20");
	assert_receives(chain.client, "20");
}

static void copies_are_nan_while_the_source_is_dead(void **state)
{
	struct chain chain = start_chain("items", "repository");
	struct wire *nearer = wire_subscribe(chain.middle, "X@1");
	g_autofree char *address = g_strdup(chain.source->listen);

	assert_receives(nearer, "10");
	gint64 start = g_get_monotonic_time();

	nodes_kill(chain.source);
	assert_receives(chain.client, "NaN");
	assert_receives(nearer, "NaN");
	report("NaN", start);
	assert_answers(wire_open(chain.edge), "GET X@1", "NaN");

	struct process *source = start_source("--listen", address);

	start = g_get_monotonic_time();
	wire_publish(wire_open(source), "X", "10");
	assert_receives(chain.client, "10");
	assert_receives(nearer, "10");
	report("back", start);
}

static void a_repository_waits_for_its_source(void **state)
{
	struct process *gone = start_source(NULL);
	g_autofree char *address = g_strdup(gone->listen);

	nodes_kill(gone);
	struct process *waiting = process_start(WORDS("nearcast", "repository", "--join", address));
	struct process *impatient =
		process_start(WORDS("nearcast", "repository", "--join", address));

	process_await_error(waiting, "Connection refused");
	process_await_error(impatient, address);
	process_stop(impatient);
	start_source("--listen", address);
	assert_contains(process_read_line(waiting), "ready listen=127.0.0.1:");
	process_stop(waiting);
}

static void imposed_costs_slow_a_link_and_keep_its_order(void **state)
{
	const char *delays = secret_file_new("from,to,ms\nsource,far,30\n");
	struct process *source =
		start_source("--delays", delays, "--send-cost", "10ms", "--queue", "fifo");
	struct process *far = start_repository(source, "--name", "far", "--delays", delays);
	struct wire *publisher = wire_open(source);
	struct wire *client = wire_subscribe(far, "X");

	wire_publish(publisher, "X", "0");
	assert_receives(client, "0");
	gint64 start = g_get_monotonic_time();

	wire_publish_range(publisher, "X", 1, 3);
	assert_receives(client, "1");
	assert_receives(client, "2");
	assert_receives(client, "3");
	assert_true(g_get_monotonic_time() - start >= (30 + 3 * 10) * 1000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		node_test(a_killed_repository_is_replaced_with_no_nan),
		node_test(a_frozen_repository_is_replaced_and_comes_back),
		node_test(a_source_that_was_frozen_takes_its_repositories_back),
		node_test(a_repository_hands_its_dependents_over_before_it_ends),
		node_test(copies_are_nan_while_the_source_is_dead),
		node_test(a_repository_waits_for_its_source),
		node_test(imposed_costs_slow_a_link_and_keep_its_order),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
