/* The simulated network's timing and faults. */
#include "lab/sim/network.h"
#include "tests/support/testing.h"

#define DELAY (20 * MILLISECOND)
#define SEND_COST (5 * MILLISECOND)

/* A source, and one repository that wants every change of X. */
struct pair {
	struct network *network;
	struct site *source;
	struct site *repository;
	struct node_options node;
	nanos delay;
	nanos began;
	GString *updates; /* "VALUE@MILLISECONDS ", for each that has arrived */
};

static nanos delay(void *context, const struct site *from, const struct site *to)
{
	return ((struct pair *)context)->delay;
}

static void arrived(void *context, const struct journey *journey)
{
	struct pair *pair = context;

	if (journey->message->kind == MESSAGE_UPDATE)
		g_string_append_printf(
			pair->updates, "%s@%d ", journey->message->update.reading.value.text,
			(int)((network_now(pair->network) - pair->began) / MILLISECOND));
}

static void publish(struct pair *pair, const char *text)
{
	struct value value;

	value_parse(&value, text, strlen(text), NULL);
	site_enter(pair->source);
	source_publish(pair->source->source, span_of("X"), &value, NULL);
}

static void run_to(struct pair *pair, int milliseconds)
{
	network_run_until(pair->network, pair->began + milliseconds * MILLISECOND);
}

static void start_source(struct pair *pair, uint64_t epoch)
{
	struct source_options options = {pair->node, .layout.kind = LAYOUT_LEVELS, .epoch = epoch,
	                                 .address = "source"};

	pair->source = network_add_source(pair->network, &options, NULL);
}

static int set_up_with(void **state, nanos send_cost)
{
	struct pair *pair = *state = g_new0(struct pair, 1);
	struct node_options node = {.degree = 1,
	                            .queue = QUEUE_FIFO,
	                            .send_cost = send_cost,
	                            .without_heartbeats = true};
	struct site_options options = {node, .address = "r1",
	                               .join = (const char *[]){"source", NULL}};

	pair->network = network_new(&(struct network_hooks){pair, delay, .arrived = arrived});
	pair->node = node;
	pair->delay = DELAY;
	pair->updates = g_string_new(NULL);
	start_source(pair, 1);
	publish(pair, "0");
	pair->repository = network_add(pair->network, &options, NULL);
	federation_want(pair->repository->federation, span_of("X"), NULL);
	assert_true(network_run_until_quiet(pair->network, SECOND, 60 * SECOND));
	assert_contains(pair->updates->str, "0@");
	g_string_truncate(pair->updates, 0);
	pair->began = network_now(pair->network);
	return 0;
}

static int set_up(void **state)
{
	return set_up_with(state, SEND_COST);
}

static int set_up_unpaced(void **state)
{
	return set_up_with(state, 0);
}

static int tear_down(void **state)
{
	struct pair *pair = *state;

	network_free(pair->network);
	g_string_free(pair->updates, TRUE);
	g_free(pair);
	return 0;
}

static void updates_take_their_turn_then_the_send_cost_then_the_delay(void **state)
{
	struct pair *pair = *state;

	publish(pair, "1");
	publish(pair, "2");
	assert_false(network_run_until_quiet(pair->network, 0, pair->began + DELAY));
	assert_true(network_run_until_quiet(pair->network, 0, NEVER));
	assert_string_equal(pair->updates->str, "1@25 2@30 ");
}

static void a_quicker_message_does_not_overtake(void **state)
{
	struct pair *pair = *state;

	publish(pair, "1");
	run_to(pair, 10);
	pair->delay = 0;
	publish(pair, "2");
	run_to(pair, 100);
	assert_string_equal(pair->updates->str, "1@25 2@25 ");
}

static void a_frozen_node_gets_its_messages_when_it_thaws(void **state)
{
	struct pair *pair = *state;

	publish(pair, "1");
	run_to(pair, 10);
	site_set_frozen(pair->repository, true);
	run_to(pair, 300);
	site_set_frozen(pair->repository, false);
	run_to(pair, 400);
	assert_string_equal(pair->updates->str, "1@300 ");
}

static void a_partition_holds_messages_until_it_heals(void **state)
{
	struct pair *pair = *state;

	site_set_side(pair->source, 1);
	publish(pair, "1");
	run_to(pair, 100);
	site_set_side(pair->repository, 1);
	run_to(pair, 200);
	site_set_cut(pair->repository, pair->source, true);
	publish(pair, "2");
	run_to(pair, 300);
	site_set_cut(pair->source, pair->repository, false);
	run_to(pair, 400);
	assert_string_equal(pair->updates->str, "1@100 2@300 ");
}

static void back_pressure_holds_updates_at_the_sender(void **state)
{
	struct pair *pair = *state;

	site_set_choked(pair->source, pair->repository, true);
	publish(pair, "1");
	publish(pair, "2");
	run_to(pair, 100);
	site_set_choked(pair->source, pair->repository, false);
	run_to(pair, 200);
	assert_string_equal(pair->updates->str, "1@20 2@120 ");
}

static void what_a_killed_node_sent_arrives_and_another_can_take_its_address(void **state)
{
	struct pair *pair = *state;

	publish(pair, "1");
	run_to(pair, 10);
	site_kill(pair->source);
	run_to(pair, 29);
	assert_string_equal(pair->updates->str, "1@25 ");
	assert_true(node_is_ready(pair->repository->node));
	run_to(pair, 1000);
	start_source(pair, 2);
	publish(pair, "7");
	run_to(pair, 5000);
	assert_contains(pair->updates->str, " 7@");
}

#define story(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		story(updates_take_their_turn_then_the_send_cost_then_the_delay),
		story(a_quicker_message_does_not_overtake),
		story(a_frozen_node_gets_its_messages_when_it_thaws),
		story(a_partition_holds_messages_until_it_heals),
		cmocka_unit_test_setup_teardown(back_pressure_holds_updates_at_the_sender,
	                                        set_up_unpaced, tear_down),
		story(what_a_killed_node_sent_arrives_and_another_can_take_its_address),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
