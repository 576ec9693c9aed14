/* The trees that each layout chooses. */
#include "tests/layout/world.h"
#include "tests/support/testing.h"

enum { X, Y };

static const struct layout_options by_levels = {.kind = LAYOUT_LEVELS,
                                                .cooperation = COOPERATION_FULL};

static struct world *start(void **state, struct world_options options)
{
	return *state = world_new(options);
}

static int finish(void **state)
{
	world_free(*state);
	return 0;
}

static struct world_member *join_needing(struct world *world, unsigned degree, unsigned item,
                                         double tolerance)
{
	struct world_member *member = world_add(world, degree);

	world_need(world, member, item, tolerance);
	assert_true(layout_admit(world->layout, member->handle));
	return member;
}

/* A third of the members are stringent. */
static void gather_crowd(struct world *world, unsigned count)
{
	for (unsigned i = 1; i <= count; i++)
		join_needing(world, 128, X, i % 3 ? 0.5 : 0.01);
	world_calm(world);
}

static void change_steadily(struct world *world, unsigned changes, nanos pause)
{
	for (unsigned i = 0; i < changes; i++) {
		world_change(world, X, 0.02);
		world_advance(world, pause);
		if (layout_deadline(world->layout) != NEVER)
			world_calm(world);
	}
}

static unsigned most_dependents(const struct world *world)
{
	unsigned most = 0;

	for (unsigned i = 0; i < world->member_count; i++)
		most = MAX(most, world_dependents(world, &world->members[i]));
	return most;
}

static void levels_fill_from_the_source_down(void **state)
{
	static const unsigned levels[] = {1, 1, 2, 2, 2, 2, 3};
	struct world *world = start(state, (struct world_options){by_levels, .source_degree = 2});

	for (size_t i = 0; i < G_N_ELEMENTS(levels); i++) {
		struct world_member *member = join_needing(world, 2, X, 0.1);

		assert_int_equal(layout_level(member->handle), levels[i]);
		assert_int_equal(world_depth(world, member, X), levels[i]);
		assert_true(member->holdings[X].terms.weight == 0);
	}
	assert_true(layout_deadline(world->layout) == NEVER);
}

static void most_preferred_provider_is_made_to_supply_the_rest(void **state)
{
	struct world *world = start(state, (struct world_options){by_levels, .source_degree = 2});
	struct world_member *too_loose = join_needing(world, 2, X, 0.5);
	struct world_member *stringent = join_needing(world, 2, X, 0.1);
	struct world_member *newcomer = world_add(world, 2);

	layout_set_delay(world->layout, newcomer->handle, too_loose->handle, 20 * MILLISECOND);
	layout_set_delay(world->layout, newcomer->handle, stringent->handle, 25 * MILLISECOND);
	world_need(world, newcomer, X, 0.3);
	world_need(world, newcomer, Y, 0.3);
	assert_true(layout_admit(world->layout, newcomer->handle));

	assert_ptr_equal(newcomer->holdings[X].provider, stringent);
	assert_ptr_equal(newcomer->holdings[Y].provider, stringent);
	assert_ptr_equal(stringent->holdings[Y].provider, world->members);
}

static void controlled_cooperation_uses_what_the_delays_justify(void **state)
{
	struct world *world = start(
		state, (struct world_options){.layout.kind = LAYOUT_LEVELS, .source_degree = 128});

	gather_crowd(world, 40);
	assert_in_range(most_dependents(world), 2, 4);
}

static void full_cooperation_uses_the_whole_degree(void **state)
{
	struct world *world = start(state, (struct world_options){by_levels, .source_degree = 128});

	gather_crowd(world, 40);
	assert_int_equal(world_dependents(world, world->members), 40);
}

static void last_place_goes_to_an_orphan_that_offers_one(void **state)
{
	struct world *world = start(state, (struct world_options){.source_degree = 1});
	struct world_member *doomed = join_needing(world, 2, X, 0.1);
	struct world_member *selfish = join_needing(world, 0, X, 0.1);
	struct world_member *helpful = join_needing(world, 1, X, 0.1);

	world_remove(world, doomed);
	assert_ptr_equal(helpful->holdings[X].provider, world->members);
	assert_ptr_equal(selfish->holdings[X].provider, helpful);
	assert_null(world_join(world, 0));
}

static void pair_out_of_reach_is_avoided(void **state)
{
	struct world *world = start(state, (struct world_options){.source_degree = 2});

	gather_crowd(world, 10);
	struct world_member *member = &world->members[10], *lost = member->holdings[X].provider;

	layout_set_delay(world->layout, member->handle, lost->handle, NEVER);
	assert_ptr_not_equal(member->holdings[X].provider, lost);
	change_steadily(world, 200, SECOND);
	assert_ptr_not_equal(member->holdings[X].provider, lost);
	assert_true(world_depth(world, member, X) > 0);
}

static void stringent_members_end_up_nearer_to_the_source(void **state)
{
	struct world *world = start(state, (struct world_options){.source_degree = 128});
	double stringent = 0, lenient = 0;

	gather_crowd(world, 45);
	change_steadily(world, 500, SECOND);
	for (unsigned i = 1; i <= 45; i++)
		*(i % 3 ? &lenient : &stringent) += world_depth(world, &world->members[i], X);
	assert_true(stringent / 15 + 0.5 < lenient / 30);
}

static void steady_item_stops_moving(void **state)
{
	struct world *world = start(state, (struct world_options){.source_degree = 128});

	gather_crowd(world, 45);
	change_steadily(world, 3000, SECOND);
	assert_true(world->moves > 20);
	world->moves = 0;
	change_steadily(world, 10000, SECOND);
	assert_in_range(world->moves, 0, 20);
}

static void overloaded_member_hands_its_dependents_over(void **state)
{
	struct world *world = start(state, (struct world_options){.source_degree = 128});
	struct world_member *busiest = &world->members[1];

	gather_crowd(world, 45);
	for (struct world_member *member = busiest; member <= &world->members[45]; member++)
		if (world_dependents(world, member) > world_dependents(world, busiest))
			busiest = member;

	layout_overloaded(world->layout, busiest->handle, SECOND);
	world_calm(world);
	assert_true(world_dependents(world, busiest) > 1);

	world_advance(world, SECOND);
	layout_overloaded(world->layout, busiest->handle, SECOND);
	world_calm(world);
	assert_int_equal(world_dependents(world, busiest), 0);
}

static void loopback_overlay_stays_flat_and_sends_nothing_early(void **state)
{
	struct world *world =
		start(state, (struct world_options){.source_degree = 128, .is_loopback = true});

	gather_crowd(world, 30);
	change_steadily(world, 20000, MILLISECOND);
	assert_int_equal(world->moves, 0);
	assert_int_equal(world_dependents(world, world->members), 30);
	for (unsigned i = 1; i <= 30; i++) {
		assert_true(world->members[i].holdings[X].terms.early == 0);
		assert_true(world->members[i].holdings[X].terms.top_up == 0);
	}
}

static void node_that_writes_in_batches_is_not_taken_for_saturated(void **state)
{
	struct world *world =
		start(state, (struct world_options){.source_degree = 128, .is_loopback = true});

	gather_crowd(world, 6);
	layout_set_load(world->layout, world->members->handle,
	                &(struct load){.send_cost = 20 * MICROSECOND}, 0);
	change_steadily(world, 400000, 10 * MICROSECOND);
	assert_int_equal(world->moves, 0);
}

static void heartbeats_keep_the_mesh_sparse(void **state)
{
	struct world *world = start(state, (struct world_options){.source_degree = 128});
	unsigned links = 0;

	for (unsigned i = 0; i < 40; i++) {
		struct world_member *member = world_join(world, 128);

		for (unsigned item = 0; item < WORLD_ITEMS; item++)
			world_need(world, member, item,
			           g_rand_double_range(world->random, 0.01, 0.1));
	}
	world_calm(world);
	for (unsigned i = 1; i <= 40; i++)
		links += world_dependents(world, &world->members[i]);
	assert_in_range(links, 41, 8 * 40);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(levels_fill_from_the_source_down, finish),
		cmocka_unit_test_teardown(most_preferred_provider_is_made_to_supply_the_rest,
	                                  finish),
		cmocka_unit_test_teardown(controlled_cooperation_uses_what_the_delays_justify,
	                                  finish),
		cmocka_unit_test_teardown(full_cooperation_uses_the_whole_degree, finish),
		cmocka_unit_test_teardown(last_place_goes_to_an_orphan_that_offers_one, finish),
		cmocka_unit_test_teardown(pair_out_of_reach_is_avoided, finish),
		cmocka_unit_test_teardown(stringent_members_end_up_nearer_to_the_source, finish),
		cmocka_unit_test_teardown(steady_item_stops_moving, finish),
		cmocka_unit_test_teardown(overloaded_member_hands_its_dependents_over, finish),
		cmocka_unit_test_teardown(loopback_overlay_stays_flat_and_sends_nothing_early,
	                                  finish),
		cmocka_unit_test_teardown(node_that_writes_in_batches_is_not_taken_for_saturated,
	                                  finish),
		cmocka_unit_test_teardown(heartbeats_keep_the_mesh_sparse, finish),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
