/* Reading one value, at a node in the test's own process. */
#include "core/state/node_state.h"
#include "net/fetch.h"
#include "source/doubt.h"
#include "tests/net/local_node.h"
#include "tests/support/testing.h"

#include <hiredis/hiredis.h>

static bool is_answered_at_once(struct server *server, const char *text)
{
	struct fetch *fetch = fetch_start(server, NULL, span_of(text), NULL, NULL, NULL);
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

static void a_long_mget_of_expressions_takes_many_turns(void **state)
{
	enum { EXPRESSIONS = 200, TERMS = 500 };
	struct local_node source = {.name = "source", .advertised = ""};
	g_autoptr(GString) command = g_string_new("MGET");
	redisReply *reply = NULL;

	local_node_start(&source);
	local_publish(source.server, span_of("X"), span_of("1"));
	redisContext *client = redisConnectNonBlock(
		"127.0.0.1", (int)strtol(strrchr(source.addresses[PORT_RESP], ':') + 1, NULL, 10));

	for (int i = 0; i < EXPRESSIONS; i++) {
		g_string_append_printf(command, " =%d", i);
		for (int term = 0; term < TERMS; term++)
			g_string_append(command, "+X");
	}
	redisAppendCommand(client, command->str);
	while (!reply) {
		assert_int_equal(redisBufferWrite(client, NULL), REDIS_OK);
		local_node_turn(&source);
		assert_int_equal(redisBufferRead(client), REDIS_OK);
		assert_int_equal(redisGetReply(client, (void **)&reply), REDIS_OK);
	}
	assert_int_equal(reply->elements, EXPRESSIONS);
	assert_string_equal(reply->element[EXPRESSIONS - 1]->str, "699");
	assert_in_range(source.server->node->work.most_spent, 1, 4 * WORK_BUDGET);
	freeReplyObject(reply);
	redisFree(client);
	local_node_stop(&source);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_source_in_doubt_gives_no_value_as_good),
		cmocka_unit_test(a_long_mget_of_expressions_takes_many_turns),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
