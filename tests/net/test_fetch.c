/* Reading one value, at a node in the test's own process. */
#include "net/fetch.h"
#include "source/doubt.h"
#include "tests/net/local_node.h"
#include "tests/support/testing.h"

static bool is_answered_at_once(struct server *server, const char *text)
{
	struct fetch *fetch = fetch_start(server, span_of(text), NULL, NULL, NULL);
	bool is_answered = fetch_reading(fetch);

	fetch_free(fetch);
	return is_answered;
}

static void a_source_in_doubt_gives_no_value_as_good(void **state)
{
	struct local_node source = {.name = "source", .advertised = ""};

	local_node_start(&source);
	local_publish(source.server, span_of("X"), span_of("1"));
	assert_true(is_answered_at_once(source.server, "X"));
	assert_true(is_answered_at_once(source.server, "absent"));
	doubt_all(source.server->source, source.server->now);
	assert_false(is_answered_at_once(source.server, "X"));
	assert_false(is_answered_at_once(source.server, "absent"));
	local_node_stop(&source);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_source_in_doubt_gives_no_value_as_good),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
