/* What a node says when it cannot start as it was asked to. */
#include "tests/net/nodes.h"

static void wrong_usage_names_the_option(void **state)
{
	struct process *source = start_source(NULL);

	assert_fails(2, "--listen: \"7400\" is not an address", SOURCE("--listen", "7400"));
	assert_fails(2, "--http: the port of", SOURCE("--http", "127.0.0.1:99999"));
	assert_fails(2, "nobody can connect", SOURCE("--advertise", "0.0.0.0"));
	assert_fails(2, "--expire-after \"X=5\"", SOURCE("--expire-after", "X=5"));
	assert_fails(2, "--expire-after \"0s\"", SOURCE("--expire-after", "0s"));
	assert_fails(2, "write NAME=EXPRESSION", SOURCE("--define", "A+B"));
	assert_fails(2, "--define \"S=A+\"", SOURCE("--define", "S=A+"));
	assert_fails(2, "--open takes", SOURCE("--open", "all"));
	assert_fails(2, "--tls-ca needs --tls-cert", SOURCE("--tls-ca", "ca.pem"));
	assert_fails(2, "--join is required", WORDS("nearcast", "repository"));
	assert_fails(2, "--want: ", REPOSITORY(source->listen, "--want", "X@abc"));
	assert_fails(2, "\"a\\x1b[2J\"", REPOSITORY(source->listen, "--name", "a\033[2J"));
}

static void a_port_in_use_is_named(void **state)
{
	struct process *source = start_source(NULL);
	g_autofree char *cause = g_strconcat(source->listen, ": Address already in use", NULL);

	assert_fails(1, cause, SOURCE("--listen", source->listen));
	assert_fails(1, cause, SOURCE("--http", source->listen));
}

static void a_repository_that_is_turned_away_says_why_and_ends(void **state)
{
	struct process *source = start_source("--http", "127.0.0.1:0");
	struct process *first = start_repository(source, "--name", "london");

	assert_fails(1, "\"london\" is taken", REPOSITORY(source->listen, "--name", "london"));
	assert_fails(1, "\"london\" is taken", REPOSITORY(first->listen, "--name", "london"));
	assert_fails(1, "it is not the --listen port", REPOSITORY(source->http, NULL));
}

static void a_node_of_another_release_is_told_so(void **state)
{
	struct process *source = start_source(NULL);
	struct wire *older = wire_open(source);
	struct wire *garbled = wire_open(source);

	assert_contains(wire_ask(older, "LINK 1 london\r\nPUBLISH X 1"), "run the same release");
	assert_reads(older, "closed");
	assert_answers(garbled, "LINK 3 london", "LINK source");
	assert_answers(garbled, "zzz", "closed");
	assert_answers(wire_open(source), "GET X", "null");
}

static void host_names_are_resolved_and_advertised(void **state)
{
	struct process *source = start_source(NULL);
	g_autofree char *by_name = g_strconcat("localhost", strrchr(source->listen, ':'), NULL);
	struct process *repository = nodes_start(REPOSITORY(by_name, "--advertise", "localhost"));
	g_autofree char *advertised =
		g_strdup_printf("\"listen\":\"localhost%s\"", strrchr(repository->listen, ':'));

	assert_contains(wire_ask(wire_open(source), "STATUS"), advertised);
}

/* GLib is told to wipe what it frees, as ASan does not see a use of freed memory within GLib. */
static void a_repository_that_wants_a_pattern_stops_cleanly(void **state)
{
	struct process *source = start_source(NULL);

	g_setenv("G_DEBUG", "gc-friendly", true);
	struct process *repository = start_repository(source, "--want", "*@0.5");

	g_unsetenv("G_DEBUG");
	g_free(nodes_stop(repository));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		node_test(wrong_usage_names_the_option),
		node_test(a_port_in_use_is_named),
		node_test(a_repository_that_is_turned_away_says_why_and_ends),
		node_test(a_node_of_another_release_is_told_so),
		node_test(host_names_are_resolved_and_advertised),
		node_test(a_repository_that_wants_a_pattern_stops_cleanly),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
