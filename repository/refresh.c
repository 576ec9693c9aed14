#include "repository/refresh.h"

#include "core/forwarding/heartbeat.h"
#include "repository/copy.h"

void refresh_init(struct refresh *refresh)
{
	*refresh = (struct refresh){
		.doubt_of_walk = NEVER, .doubt_of_next = NEVER, .withheld_doubt = NEVER};
}

static nanos earliest_doubt(const struct refresh *refresh)
{
	return MIN(MIN(refresh->doubt_of_walk, refresh->doubt_of_next), refresh->withheld_doubt);
}

static void tell_dependents(struct repository *repository)
{
	heartbeats_set_untold_doubt(&repository->membership, earliest_doubt(&repository->refresh));
}

static void begin_next_walk(struct refresh *refresh)
{
	refresh->walk = (struct table_walk){0};
	refresh->is_walking = refresh->owes_walk;
	refresh->owes_walk = false;
	refresh->doubt_of_walk = refresh->doubt_of_next;
	refresh->doubt_of_next = NEVER;
}

static void visit(struct copy *copy)
{
	bool has_changed = copy_refresh(copy);

	/* The copy may have been waiting for its provider to be tried again. */
	if (copy_lacks_supply(copy)) {
		copy_arrange_supply(copy);
		has_changed = true;
	}
	work_charge(&copy->item.node->work, has_changed ? WORK_STEP : 2 * WORK_LOOK);
}

static bool walk_some(struct job *job)
{
	struct repository *repository = OWNER_OF(job, struct repository, refresh.job);
	struct refresh *refresh = &repository->refresh;
	g_autoptr(GPtrArray) copies = g_ptr_array_new();

	while (refresh->is_walking && work_remains(&repository->node->work)) {
		if (!table_step(&repository->membership.items, &refresh->walk, copies))
			begin_next_walk(refresh);
		for (guint i = 0; i < copies->len; i++)
			visit(copies->pdata[i]);
	}
	tell_dependents(repository);
	return !refresh->is_walking;
}

void refresh_start(struct repository *repository, nanos doubt)
{
	struct refresh *refresh = &repository->refresh;

	if (refresh->withholds_doubts)
		refresh->withheld_doubt = MIN(refresh->withheld_doubt, doubt);
	refresh->doubt_of_next = MIN(refresh->doubt_of_next, doubt);
	refresh->owes_walk = true;
	if (!refresh->is_walking)
		begin_next_walk(refresh);
	job_start(&repository->node->work, &refresh->job, walk_some);
	tell_dependents(repository);
}

/* A policy that does not choose values by their bounds must hear of the doubt of each item. */
void refresh_withhold_doubts(struct repository *repository)
{
	struct refresh *refresh = &repository->refresh;

	refresh->withholds_doubts = !repository->membership.policy.needs_value;
	/* Copies that the walk has not reached may still withhold a doubt from the last break. */
	if (refresh->withholds_doubts)
		refresh->withheld_doubt = earliest_doubt(refresh);
}

void refresh_release_doubts(struct repository *repository)
{
	struct refresh *refresh = &repository->refresh;
	nanos doubt = refresh->withheld_doubt;

	refresh->withholds_doubts = false;
	refresh->withheld_doubt = NEVER;
	refresh_start(repository, doubt);
}
