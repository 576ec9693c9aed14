/* Seeded random lives of a layout. The world checks its guarantees at every assignment. */
#include "tests/layout/world.h"
#include "tests/support/testing.h"

#include <float.h>
#include <math.h>

enum { ITEMS = 4, STEPS = 400, MOST_MEMBERS = 40 };

static unsigned pick(struct world *world, unsigned count)
{
	return g_rand_int_range(world->random, 0, (int)count);
}

static void take_random_step(struct world *world, unsigned most_degree, bool has_cuts)
{
	struct world_member *member = &world->members[pick(world, world->member_count)];
	struct world_member *other = &world->members[pick(world, world->member_count)];
	unsigned item = pick(world, ITEMS), dice = pick(world, 100);

	if (dice < 10 && world->member_count < MOST_MEMBERS)
		world_join(world, 1 + pick(world, most_degree));
	else if (!member->handle || member == world->members || dice < 20)
		world_advance(world, pick(world, 500) * MILLISECOND);
	else if (dice < 23)
		world_remove(world, member);
	else if (dice < 27 && has_cuts && other->handle && other != member)
		layout_set_delay(world->layout, member->handle, other->handle, NEVER);
	else if (dice < 55)
		world_need(world, member, item, 0.01 * pick(world, 20));
	else if (dice < 62)
		world_need(world, member, item, INFINITY);
	else if (dice < 75)
		for (unsigned i = 0; i < 20; i++)
			world_change(world, item, 0.03);
	else
		for (unsigned i = 1; i < world->member_count; i++)
			if (pick(world, 3))
				world_settle(world, &world->members[i], item);
}

static void heal(struct world *world)
{
	for (unsigned a = 0; a < world->member_count; a++)
		for (unsigned b = 0; b < a; b++)
			if (world->members[a].handle && world->members[b].handle)
				world_measure(world, &world->members[a], &world->members[b]);
	world_calm(world);
}

/*
 * The source refuses such members too. Each refusal leaves orphans, which may be shut out in turn.
 */
static void refuse_those_shut_out(struct world *world)
{
	for (unsigned i = 1; i < world->member_count; i++) {
		struct world_member *member = &world->members[i];

		if (member->handle && layout_is_shut_out(world->layout, member->handle)) {
			world_remove(world, member);
			world_calm(world);
			i = 0;
		}
	}
}

static void assert_every_need_is_met(const struct world *world, uint32_t seed)
{
	for (unsigned i = 1; i < world->member_count; i++)
		for (unsigned item = 0; item < ITEMS; item++)
			if (world->members[i].holdings[item].is_needed &&
			    world_depth(world, &world->members[i], item) < 0)
				fail_msg("seed %u: member %u is cut off from item %u", seed, i,
				         item);
}

/* Only the backbone can bring an item that nobody has yet, and a newcomer may need to try again. */
static void assert_backbone_is_whole(struct world *world, uint32_t seed)
{
	if (!world_join(world, 1)) {
		world_calm(world);
		if (!world_join(world, 1))
			fail_msg("seed %u: there is no room for a newcomer", seed);
	}
	for (unsigned i = 1; i < world->member_count; i++) {
		if (!world->members[i].handle)
			continue;
		world_need(world, &world->members[i], ITEMS, 1);
		if (world_depth(world, &world->members[i], ITEMS) < 0)
			fail_msg("seed %u: member %u cannot get a new item", seed, i);
		world_need(world, &world->members[i], ITEMS, INFINITY);
	}
}

static void assert_nothing_outlasts_its_needs(struct world *world)
{
	for (unsigned i = 1; i < world->member_count; i++)
		for (unsigned item = 0; item < ITEMS && world->members[i].handle; item++)
			world_need(world, &world->members[i], item, INFINITY);
	world_calm(world);
	for (unsigned item = 0; item < ITEMS; item++)
		assert_null(world->items[item].handle);
	for (unsigned i = 0; i < world->member_count; i++)
		assert_int_equal(world_dependents(world, &world->members[i]), 0);
}

static struct world *world_for(uint32_t seed, unsigned source_degree, int64_t work_budget)
{
	return world_new((struct world_options){
		.layout.kind = seed & 1 ? LAYOUT_LEVELS : LAYOUT_ITEMS,
		.layout.cooperation = seed % 7 ? COOPERATION_CONTROLLED : COOPERATION_FULL,
		.source_degree = source_degree,
		.seed = seed,
		.work_budget = work_budget,
	});
}

/* SEEDS=10000 asks for a longer run. */
static uint32_t seed_count(void)
{
	return setting("SEEDS", 200);
}

static void live_and_heal(uint32_t seed, bool mixes_stale_afters, int64_t work_budget)
{
	unsigned most_degree = 1 + seed / 4 % 8;
	struct world *world = world_for(seed, most_degree, work_budget);

	for (unsigned step = 0; step < STEPS; step++) {
		if (mixes_stale_afters)
			world->stale_after = (1 + pick(world, 4)) * SECOND;
		take_random_step(world, most_degree, seed & 2);
	}
	heal(world);
	if (mixes_stale_afters) {
		refuse_those_shut_out(world);
		world->stale_after = 4 * SECOND;
	}
	assert_every_need_is_met(world, seed);
	assert_backbone_is_whole(world, seed);
	assert_nothing_outlasts_its_needs(world);
	world_free(world);
}

static void every_need_is_met_after_any_churn(void **state)
{
	for (uint32_t seed = 0; seed < seed_count(); seed++)
		live_and_heal(seed, false, 0);
}

static void none_is_put_above_a_shorter_stale_after_in_any_churn(void **state)
{
	for (uint32_t seed = 0; seed < seed_count(); seed++)
		live_and_heal(seed, true, 0);
}

/* Each slice takes one placement, so anything can happen in the middle of a sweep. */
static void every_need_is_met_when_the_work_is_in_slices(void **state)
{
	for (uint32_t seed = 0; seed < seed_count(); seed++)
		live_and_heal(seed, false, 1);
}

static void every_kind_of_sweep_can_wait_at_one_member(void **state)
{
	struct world *world = world_for(2, 1, 1);
	struct world_member *parent = world_join(world, 1), *member = world_add(world, 1);

	for (unsigned item = 0; item < ITEMS; item++)
		world_need(world, member, item, 1);
	assert_true(layout_admit(world->layout, member->handle));
	layout_set_paused(world->layout, false);
	layout_set_tunnelled(world->layout, member->handle, true);
	layout_set_delay(world->layout, parent->handle, member->handle, NEVER);
	layout_set_paused(world->layout, false);
	heal(world);
	assert_every_need_is_met(world, 2);
	assert_nothing_outlasts_its_needs(world);
	world_free(world);
}

/* A new leader takes each member's word for its terms, which need not be any that it would give. */
static void a_review_replaces_a_kept_early_share_that_is_too_large(void **state)
{
	struct world *world = world_for(2, 8, 0);
	struct world_member *first = world_join(world, 8), *second = world_join(world, 8);

	world_need(world, first, 0, 1);
	layout_keep(world->layout, second->handle, world->items[0].handle, world->members->handle,
	            &(struct terms){.early = FLT_MAX});
	second->holdings[0].provider = world->members;
	second->holdings[0].terms.early = FLT_MAX;
	world_need(world, second, 0, 1);
	world_calm(world);
	assert_true(second->holdings[0].terms.early < 1);
	world_free(world);
}

/* With this seed, an item's link takes the only slot that an orphan could have. */
static void overlay_does_not_stay_split(void **state)
{
	live_and_heal(4291, false, 0);
}

static void orphans_have_providers_as_soon_as_a_member_is_removed(void **state)
{
	for (uint32_t seed = 0; seed < seed_count(); seed++) {
		unsigned degree = 1 + seed / 2 % 6;
		struct world *world = world_for(seed, degree, 0);

		for (unsigned i = 0; i < 12 * ITEMS; i++) {
			if (i % ITEMS == 0)
				world_join(world, degree);
			if (pick(world, 2))
				world_need(world, &world->members[1 + i / ITEMS], i % ITEMS,
				           0.01 * pick(world, 20));
		}
		assert_every_need_is_met(world, seed);
		for (unsigned i = 1; i <= 12; i++) {
			world_calm(world);
			world_remove(world, &world->members[i * 5 % 13]);
			assert_every_need_is_met(world, seed);
		}
		world_free(world);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_need_is_met_after_any_churn),
		cmocka_unit_test(none_is_put_above_a_shorter_stale_after_in_any_churn),
		cmocka_unit_test(every_need_is_met_when_the_work_is_in_slices),
		cmocka_unit_test(every_kind_of_sweep_can_wait_at_one_member),
		cmocka_unit_test(a_review_replaces_a_kept_early_share_that_is_too_large),
		cmocka_unit_test(overlay_does_not_stay_split),
		cmocka_unit_test(orphans_have_providers_as_soon_as_a_member_is_removed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
