#include "tests/layout/world.h"

#include "tests/support/testing.h"

#include <math.h>

static bool draws_directly_on(const struct holding *holding, const struct world_member *provider)
{
	for (unsigned i = 0; i < holding->formers->len; i++)
		if (g_array_index(holding->formers, struct former, i).provider == provider)
			return true;
	return holding->provider == provider;
}

static bool draws_on(const struct world *world, const struct world_member *member, unsigned item,
                     const struct world_member *goal, bool *is_seen)
{
	if (!member || is_seen[member - world->members])
		return false;
	const struct holding *holding = &member->holdings[item];

	is_seen[member - world->members] = true;
	for (unsigned i = 0; i < holding->formers->len; i++)
		if (draws_on(world, g_array_index(holding->formers, struct former, i).provider,
		             item, goal, is_seen))
			return true;
	return member == goal || draws_on(world, holding->provider, item, goal, is_seen);
}

unsigned world_dependents(const struct world *world, const struct world_member *provider)
{
	unsigned count = 0;

	for (unsigned i = 1; i < world->member_count; i++) {
		bool is_dependent = false;

		for (unsigned item = 0; item < WORLD_ITEMS && world->members[i].handle; item++)
			is_dependent |=
				draws_directly_on(&world->members[i].holdings[item], provider);
		count += is_dependent;
	}
	return count;
}

static void assign(void *context, const struct assignment *assignment)
{
	struct world *world = context;
	struct world_member *member = assignment->member, *provider = assignment->provider;
	unsigned item = (struct world_item *)assignment->item - world->items;
	struct holding *holding = &member->holdings[item];
	bool is_seen[WORLD_MEMBERS] = {0};

	assert_non_null(member->handle);
	holding->terms = assignment->terms;
	if (provider == holding->provider)
		return;
	if (holding->provider) {
		struct former former = {holding->provider, assignment->number};

		g_array_append_val(holding->formers, former);
		world->moves += provider != NULL;
	}
	holding->provider = provider;
	if (!provider) {
		assert_false(holding->is_needed);
		return;
	}
	assert_non_null(provider->handle);
	assert_true(provider == world->members || provider->stale_after <= member->stale_after);
	assert_false(draws_on(world, provider, item, member, is_seen));
	assert_in_range(world_dependents(world, provider), 1, provider->degree);
}

static void forget_item(void *context, void *item)
{
	((struct world_item *)item)->handle = NULL;
}

struct world *world_new(struct world_options options)
{
	struct world *world = g_new0(struct world, 1);
	struct layout_host host = {world, assign, forget_item, &world->work};

	work_init(&world->work, options.work_budget ? options.work_budget : INT32_MAX);
	world->layout = layout_new(&options.layout, &host);
	world->random = g_rand_new_with_seed(options.seed);
	world->send_cost = options.is_loopback ? 5 * MICROSECOND : 12500 * MICROSECOND;
	world->stale_after = 2 * SECOND;
	world->width = options.is_loopback ? 0.1 : 50;
	world_advance(world, SECOND);
	world_add(world, options.source_degree);
	return world;
}

void world_free(struct world *world)
{
	work_finish(&world->work);
	layout_free(world->layout);
	for (unsigned i = 0; i < world->member_count; i++)
		for (unsigned item = 0; item < WORLD_ITEMS; item++)
			g_array_unref(world->members[i].holdings[item].formers);
	g_rand_free(world->random);
	g_free(world);
}

void world_measure(struct world *world, struct world_member *a, struct world_member *b)
{
	layout_set_delay(world->layout, a->handle, b->handle,
	                 (nanos)(hypot(a->x - b->x, a->y - b->y) * MILLISECOND));
}

struct world_member *world_add(struct world *world, unsigned degree)
{
	assert_true(world->member_count < WORLD_MEMBERS);
	struct world_member *member = &world->members[world->member_count++];

	member->stale_after = world->stale_after;
	member->handle = layout_add_member(
		world->layout, member,
		&(struct member_settings){degree, world->send_cost, member->stale_after});
	member->degree = degree;
	member->x = g_rand_double_range(world->random, 0, world->width);
	member->y = g_rand_double_range(world->random, 0, world->width);
	for (unsigned item = 0; item < WORLD_ITEMS; item++)
		member->holdings[item].formers = g_array_new(false, false, sizeof(struct former));
	/* As on a live overlay, a newcomer measures only the first few. */
	for (struct world_member *other = world->members; other < MIN(member, world->members + 16);
	     other++)
		if (other->handle)
			world_measure(world, member, other);
	return member;
}

struct world_member *world_join(struct world *world, unsigned degree)
{
	struct world_member *member = world_add(world, degree);

	if (layout_admit(world->layout, member->handle))
		return member;
	world_remove(world, member);
	return NULL;
}

void world_remove(struct world *world, struct world_member *member)
{
	for (unsigned item = 0; item < WORLD_ITEMS; item++)
		member->holdings[item].is_needed = false;
	layout_remove_member(world->layout, g_steal_pointer(&member->handle));
}

static void observe(struct world *world, const struct world_item *item)
{
	struct value value = {.kind = VALUE_EXACT, .amount = (fixed)(item->value * 1e18)};

	if (item->handle)
		layout_observe(world->layout, item->handle, &value);
}

void world_need(struct world *world, struct world_member *member, unsigned item, double tolerance)
{
	struct world_item *wanted = &world->items[item];

	if (!wanted->handle) {
		wanted->handle = layout_add_item(world->layout, wanted);
		observe(world, wanted);
	}
	member->holdings[item].is_needed = isfinite(tolerance);
	layout_set_need(world->layout, member->handle, wanted->handle,
	                isfinite(tolerance) ? (fixed)(tolerance * 1e18) : UNBOUNDED, false);
}

void world_change(struct world *world, unsigned item, double step)
{
	world->items[item].value += g_rand_boolean(world->random) ? step : -step;
	observe(world, &world->items[item]);
}

int world_depth(const struct world *world, const struct world_member *member, unsigned item)
{
	int depth = 0;

	for (; member != world->members; member = member->holdings[item].provider, depth++)
		if (!member || !member->handle)
			return -1;
	return depth;
}

bool world_settle(struct world *world, struct world_member *member, unsigned item)
{
	struct holding *holding = &member->holdings[item];
	unsigned count = holding->formers->len;

	if (!member->handle || count == 0 ||
	    (holding->provider && world_depth(world, member, item) < 0))
		return false;
	uint64_t number = g_array_index(holding->formers, struct former, count - 1).until;

	g_array_set_size(holding->formers, 0);
	layout_settled(world->layout, member->handle, world->items[item].handle, number);
	return true;
}

void world_advance(struct world *world, nanos duration)
{
	world->now += duration;
	layout_set_time(world->layout, world->now);
	if (layout_deadline(world->layout) <= world->now)
		layout_run_timers(world->layout);
	work_run(&world->work, world->now);
	work_end_turn(&world->work);
}

static bool settle_all(struct world *world)
{
	bool has_settled = false;

	for (unsigned i = 1; i < world->member_count; i++)
		for (unsigned item = 0; item < WORLD_ITEMS; item++)
			has_settled |= world_settle(world, &world->members[i], item);
	return has_settled;
}

void world_calm(struct world *world)
{
	for (unsigned round = 0; round < 10000; round++) {
		if (settle_all(world))
			continue;
		nanos deadline = MIN(layout_deadline(world->layout), work_deadline(&world->work));

		if (deadline == NEVER)
			return;
		world_advance(world, MAX(deadline - world->now, 0));
	}
	fail_msg("the layout never comes to rest");
}
