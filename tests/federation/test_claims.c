/* Who owns which names, as sources come, go, restart and clash. */
#include "tests/federation/world.h"

#define NEWYORK "ny source=newyork owns=us/"
#define LONDON "ln source=london owns=fx/,uk/ join=ny"

#define publish(address, item, value) \
	assert_string_equal(world_publish(world, address, item, value), "")
#define assert_received(listener, item, values) \
	assert_string_equal(listener_received(listener, item), values)

static struct world *two_sources(void **state)
{
	struct world *world = *state;

	world_start(world, NEWYORK " data=ny");
	world_start(world, LONDON " data=ln");
	world_start(world, "r join=ny data=r");
	publish("ny", "us/A", "1");
	publish("ln", "fx/E", "2");
	return world;
}

static void any_node_serves_any_item_and_pattern(void **state)
{
	struct world *world = two_sources(state);

	for (const char *const *address = (const char *[]){"ny", "ln", "r", NULL}; *address;
	     address++) {
		const struct listener *all = world_listen(world, *address, "*");

		assert_received(all, "us/A", "1");
		assert_received(all, "fx/E", "2");
		assert_received(world_listen(world, *address, "fx/E"), "fx/E", "2");
	}
}

static void a_name_is_refused_where_it_is_not_owned(void **state)
{
	struct world *world = two_sources(state);

	assert_contains(world_publish(world, "ny", "fx/E", "3"),
	                "belongs to the source \"london\"");
	assert_contains(world_publish(world, "ny", "jp/N", "3"), "no source owns \"jp/N\"");
	assert_contains(world_try_to_listen(world, "r", "jp/N@1"), "no source owns \"jp/N\"");
	assert_contains(world_try_to_listen(world, "r", "=\"us/A\"+\"jp/N\""),
	                "no source owns \"jp/N\"");
}

static void a_pattern_takes_in_a_source_that_joins_later(void **state)
{
	struct world *world = two_sources(state);
	const struct listener *all = world_listen(world, "r", "*/N");

	world_start(world, "tk source=tokyo owns=jp/ join=r");
	publish("tk", "jp/N", "3");
	assert_received(all, "jp/N", "3");
	assert_string_equal(world_owner(world, "ln", "jp/N"), "tokyo");
}

static void a_longer_prefix_takes_items_and_their_readers_over(void **state)
{
	struct world *world = two_sources(state);

	publish("ny", "us/tech/M", "5");
	const struct listener *listeners[] = {
		world_listen(world, "r", "us/tech/M"), world_listen(world, "r", "us/*"),
		world_listen(world, "ny", "us/tech/M"), world_listen(world, "ny", "us/*")};
	const struct listener *sum = world_listen(world, "ln", "=sum(\"us/*\")");

	world_start(world, "sf source=west owns=us/tech/ join=ln");
	publish("sf", "us/tech/M", "7");
	for (size_t i = 0; i < G_N_ELEMENTS(listeners); i++)
		assert_received(listeners[i], "us/tech/M", "5 NaN 7");
	assert_string_equal(listener_latest(sum, "="), "8");
	assert_contains(world->log->str, "ny: deleted 1 item that");

	world_kill(world, "sf");
	world_run_for(world, 3 * SECOND);
	assert_string_equal(listener_latest(sum, "="), "NaN");
	assert_string_equal(world_retire(world, "r", "west"), "");
	world_run_for(world, SECOND);
	assert_string_equal(listener_latest(sum, "="), "1");
	publish("ny", "us/tech/M", "9");
	for (size_t i = 0; i < G_N_ELEMENTS(listeners); i++)
		assert_received(listeners[i], "us/tech/M", "5 NaN 7 NaN 9");
}

static void a_channel_that_was_open_during_a_move_leads_to_the_new_owner(void **state)
{
	struct world *world = two_sources(state);
	struct node *node = site_enter(world_site(world, "r"));
	struct channel *idle = channel_open(node, CHANNEL_ITEM, span_of("us/tech/M"), NULL);

	world_start(world, "sf source=west owns=us/tech/ join=ln");
	publish("sf", "us/tech/M", "7");
	assert_received(world_listen(world, "r", "us/tech/M"), "us/tech/M", "7");
	channel_unref(node, idle);
}

static void a_name_that_moves_back_brings_no_old_value_with_it(void **state)
{
	static const char west[] = "sf source=west owns=us/tech/ join=ln";
	struct world *world = two_sources(state);

	world_start(world, west);
	publish("sf", "us/tech/M", "7");
	const struct listener *listener = world_listen(world, "r", "us/tech/M");

	world_kill(world, "sf");
	world_run_for(world, 100 * MILLISECOND);
	assert_string_equal(world_retire(world, "r", "west"), "");
	publish("ny", "us/tech/M", "8");
	world_start(world, west);
	assert_received(listener, "us/tech/M", "7 NaN 8 NaN");
}

static void losing_the_first_source_costs_only_its_items(void **state)
{
	struct world *world = two_sources(state);
	const struct listener *all = world_listen(world, "r", "*");

	world_kill(world, "ny");
	world_run_for(world, 100 * SECOND);
	publish("ln", "fx/E", "3");
	assert_received(all, "us/A", "1 NaN");
	assert_received(all, "fx/E", "2 3");

	world_start(world, "late join=ny,r");
	world_start(world, "tk source=tokyo owns=jp/ join=late");
	const struct listener *away = world_listen(world, "tk", "us/A");

	assert_received(world_listen(world, "tk", "fx/E"), "fx/E", "3");
	world_run_for(world, 3 * SECOND);
	assert_received(away, "us/A", "NaN");

	world_start(world, NEWYORK " data=ny");
	publish("ny", "us/A", "4");
	assert_received(all, "us/A", "1 NaN 4");
	assert_received(away, "us/A", "NaN 4");
}

static void nodes_restart_while_their_only_seed_is_away(void **state)
{
	struct world *world = two_sources(state);

	world_kill(world, "ny");
	world_kill(world, "ln");
	world_kill(world, "r");
	world_start(world, LONDON " data=ln");
	world_start(world, "elsewhere join=ny data=r");
	publish("ln", "fx/E", "3");
	assert_received(world_listen(world, "elsewhere", "fx/E"), "fx/E", "3");
	assert_string_equal(world_owner(world, "elsewhere", "us/A"), "newyork");

	/* One without a store is found by those that know it. */
	world_kill(world, "ln");
	world_start(world, LONDON);
	assert_string_equal(world_owner(world, "ln", "us/A"), "newyork");
}

static void nobody_is_ready_before_the_first_source_is_up(void **state)
{
	struct world *world = *state;
	const struct site *london = world_launch(world, LONDON);
	const struct site *edge = world_launch(world, "r join=ny,ln");

	world_run_for(world, 5 * SECOND);
	assert_false(federation_has_started(london->federation));
	assert_false(federation_has_started(edge->federation));
	world_start(world, NEWYORK);
	assert_true(federation_has_started(london->federation));
	assert_true(federation_has_started(edge->federation));
}

static void every_node_may_be_given_the_same_seeds(void **state)
{
	struct world *world = *state;
	const struct site *edge = world_launch(world, "r join=ny,ln,tk");

	world_launch(world, NEWYORK " join=ny,ln,tk");
	world_start(world, "ln source=london owns=fx/ join=ny,ln,tk");
	assert_true(federation_has_started(edge->federation));
	assert_string_equal(world_owner(world, "ny", "fx/E"), "london");
}

static void a_repository_brings_no_old_claims_to_a_new_overlay(void **state)
{
	struct world *world = two_sources(state);

	world_kill(world, "ny");
	world_kill(world, "ln");
	world_kill(world, "r");
	world_launch(world, "r join=ny data=r");
	world_run_for(world, 5 * SECOND);
	world_start(world, "ny source=source");
	assert_string_equal(world_owner(world, "r", "fx/E"), "source");
	publish("ny", "fx/E", "1");
}

static void a_claim_outlasts_the_restart_of_every_node(void **state)
{
	struct world *world = *state;

	world_start(world, "ny source=newyork data=ny");
	world_start(world, LONDON);
	world_kill(world, "ln");
	world_kill(world, "ny");
	world_start(world, "ny source=newyork data=ny");
	assert_contains(world_publish(world, "ny", "fx/E", "1"), "london");
	assert_string_equal(world_retire(world, "ny", "london"), "");
	world_kill(world, "ny");
	world_start(world, "ny source=newyork data=ny");
	publish("ny", "fx/E", "1");
}

static void a_second_claim_is_refused_until_the_first_is_retired(void **state)
{
	static const char paris[] = "pa source=paris owns=fr/,fx/ join=r";
	struct world *world = two_sources(state);

	world_assert_refused(world, paris,
	                     "the prefix \"fx/\" belongs to the source \"london\" at ln");
	assert_string_equal(world_owner(world, "r", "fr/X"), "");
	assert_contains(world_retire(world, "r", "london"), "is running");
	assert_contains(world_retire(world, "r", "oslo"), "no source called");
	world_kill(world, "ln");
	world_assert_refused(world, paris, "\"london\"");
	assert_string_equal(world_retire(world, "ny", "london"), "");
	world_start(world, paris);
	assert_string_equal(world_owner(world, "ny", "fx/E"), "paris");
	world_assert_refused(world, LONDON " data=ln", "belongs to the source \"paris\"");
}

static void a_restart_may_change_the_prefixes_and_the_name(void **state)
{
	struct world *world = two_sources(state);

	world_kill(world, "ln");
	world_start(world, "ln source=london owns=fx/ join=ny");
	assert_string_equal(world_owner(world, "r", "uk/B"), "");
	world_kill(world, "ny");
	world_start(world, "ny source=boston owns=us/ data=ny");
	assert_string_equal(world_owner(world, "r", "us/A"), "boston");
}

static void a_namesake_cannot_oust_a_source_that_runs(void **state)
{
	struct world *world = two_sources(state);
	const struct listener *listener = world_listen(world, "r", "fx/E");

	world_assert_refused(world, "ln2 source=london owns=fx/ join=r", "both called \"london\"");
	world_assert_refused(world, "ln3 source=london owns=fx/,uk/ join=r,ln data=ln",
	                     "both called");
	publish("ln", "fx/E", "3");
	assert_received(listener, "fx/E", "2 3");
	assert_false(federation_is_superseded(world_site(world, "ln")->federation));
}

static void a_replacement_keeps_the_name_when_the_old_machine_returns(void **state)
{
	struct world *world = two_sources(state);
	const struct listener *listener = world_listen(world, "r", "fx/E");

	world_kill(world, "ln");
	world_assert_refused(world, "tk source=london owns=jp/ join=ny", "both called");
	world_start(world, "ln2 source=london owns=fx/ join=ny");
	world_assert_refused(world, LONDON " data=ln", "at ln2 has taken over the name");
	publish("ln2", "fx/E", "3");
	assert_string_equal(listener_latest(listener, "fx/E"), "3");
}

static void a_frozen_source_that_has_been_replaced_gives_way(void **state)
{
	struct world *world = two_sources(state);
	struct site *old = world_site(world, "ln");

	site_set_frozen(old, true);
	world_run_for(world, 5 * SECOND);
	world_start(world, "ln2 source=london owns=fx/ join=ny");
	site_set_frozen(old, false);
	world_run_for(world, 5 * SECOND);
	assert_true(federation_is_superseded(old->federation));
	publish("ln2", "fx/E", "3");
}

static void a_restart_is_no_rival_of_what_a_frozen_node_remembers(void **state)
{
	struct world *world = two_sources(state);
	const struct listener *listener = world_listen(world, "r", "fx/E");

	site_set_cut(world_site(world, "r"), world_site(world, "ln"), true);
	world_kill(world, "ln");
	world_launch(world, "ln source=london owns=fx/ join=r");
	world_run_for(world, 6 * SECOND);
	publish("ln", "fx/E", "3");
	assert_string_equal(listener_latest(listener, "fx/E"), "3");
}

/* The repository knows both, and reaches the second only after it has joined the first. */
static struct listener *bridge(struct world *world, const char *first, const char *second)
{
	world_start(world, first);
	world_start(world, "r join=a,b");
	world_start(world, second);
	world_start(world, "rb join=b");
	publish("a", "X", "1");
	publish("b", "X", "100");
	return world_listen(world, "r", "X");
}

static void check_rivals_stay_apart(struct world *world, const struct listener *listener,
                                    const char *first)
{
	const struct listener *other = world_listen(world, "rb", "X");

	assert_contains(world->log->str, "b: refusing a rival claim");
	world_kill(world, "a");
	world_run_for(world, 100 * SECOND);
	publish("b", "X", "101");
	assert_received(listener, "X", "1 NaN");
	assert_string_equal(world_retire(world, "r", first), "");
	world_run_for(world, SECOND);
	assert_received(listener, "X", "1 NaN 101");
	assert_received(other, "X", "100 101");
}

static void overlays_with_rival_prefixes_never_mix(void **state)
{
	check_rivals_stay_apart(*state, bridge(*state, "a source=one", "b source=two"), "one");
}

static void overlays_with_namesakes_never_mix(void **state)
{
	check_rivals_stay_apart(*state, bridge(*state, "a source=source", "b source=source"),
	                        "source");
}

static void overlays_without_rivals_become_one(void **state)
{
	struct world *world = *state;

	world_start(world, "a source=one owns=a/");
	world_start(world, "ra join=a");
	world_start(world, "b source=two owns=b/");
	world_start(world, "r join=a,b");
	publish("b", "b/X", "1");
	assert_received(world_listen(world, "ra", "b/X"), "b/X", "1");
}

static void claims_made_apart_leave_the_other_sources_in_use(void **state)
{
	struct world *world = two_sources(state);
	const struct listener *listener = world_listen(world, "r", "fx/E");

	world_launch(world, "x source=x owns=jp/ join=ln");
	world_launch(world, "y source=y owns=jp/ join=r");
	world_run_for(world, SECOND);
	assert_string_not_equal(world_owner(world, "r", "jp/N"), world_owner(world, "ln", "jp/N"));
	world_kill(world, "ln");
	world_launch(world, "ln source=london owns=fx/,uk/ data=ln");
	world_run_for(world, SECOND);
	publish("ln", "fx/E", "3");
	assert_string_equal(listener_latest(listener, "fx/E"), "3");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		world_test(any_node_serves_any_item_and_pattern),
		world_test(a_name_is_refused_where_it_is_not_owned),
		world_test(a_pattern_takes_in_a_source_that_joins_later),
		world_test(a_longer_prefix_takes_items_and_their_readers_over),
		world_test(a_channel_that_was_open_during_a_move_leads_to_the_new_owner),
		world_test(a_name_that_moves_back_brings_no_old_value_with_it),
		world_test(losing_the_first_source_costs_only_its_items),
		world_test(nodes_restart_while_their_only_seed_is_away),
		world_test(nobody_is_ready_before_the_first_source_is_up),
		world_test(every_node_may_be_given_the_same_seeds),
		world_test(a_repository_brings_no_old_claims_to_a_new_overlay),
		world_test(a_claim_outlasts_the_restart_of_every_node),
		world_test(a_second_claim_is_refused_until_the_first_is_retired),
		world_test(a_restart_may_change_the_prefixes_and_the_name),
		world_test(a_namesake_cannot_oust_a_source_that_runs),
		world_test(a_replacement_keeps_the_name_when_the_old_machine_returns),
		world_test(a_frozen_source_that_has_been_replaced_gives_way),
		world_test(a_restart_is_no_rival_of_what_a_frozen_node_remembers),
		world_test(overlays_with_rival_prefixes_never_mix),
		world_test(overlays_with_namesakes_never_mix),
		world_test(overlays_without_rivals_become_one),
		world_test(claims_made_apart_leave_the_other_sources_in_use),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
