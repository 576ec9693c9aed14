#include "query/optimiser/optimiser.h"

#include "query/optimiser/search.h"

/* The largest step is placed first, so that each step is placed with its destination known. */
static const struct plan_step *largest_unplaced(const struct query_plan *plan)
{
	const struct plan_step *largest = NULL;

	for (const struct plan_step *step = plan->steps; step < plan->steps + plan->step_count;
	     step++)
		if (step->cluster &&
		    (!largest || parts_count(step->parts) > parts_count(largest->parts)))
			largest = step;
	return largest;
}

static void combine_within(struct query_plan *plan, part_set parts, const struct cluster *cluster)
{
	if (parts_count(parts) < 2)
		return;
	query_plan_put(plan, (struct plan_step){parts, plan->request->reader, .cluster = cluster});
	for (const struct plan_step *step; (step = largest_unplaced(plan));)
		search_cluster(plan, step);
}

static part_set parts_inside(const struct query_plan *plan, part_set among,
                             const struct cluster *cluster)
{
	part_set parts = 0;

	for (; among; among &= among - 1) {
		int i = __builtin_ctzll(among);

		if (hierarchy_has(plan->hierarchy, cluster, plan->request->parts[i].source))
			parts |= (part_set)1 << i;
	}
	return parts;
}

static void combine_bottom_up(struct query_plan *plan, part_set batch)
{
	const struct cluster *cluster = hierarchy_find(plan->hierarchy, plan->request->reader);
	part_set done = 0;

	while (done != batch && (cluster = cluster->parent)) {
		part_set local = parts_inside(plan, batch, cluster);

		if (local != done)
			combine_within(plan, local, cluster);
		done = local;
	}
}

/* Takes the first part that is left, and as many of its nearest neighbours as one search can. */
static part_set next_batch(const struct query_plan *plan, part_set left)
{
	const struct plan_part *parts = plan->request->parts;
	member_id first = parts[__builtin_ctzll(left)].source;
	double delays[PLAN_MAX_PARTS] = {0};
	part_set batch = 0;

	for (unsigned i = 0; i < plan->request->part_count; i++)
		delays[i] = hierarchy_delay(plan->hierarchy, first, parts[i].source);
	while (batch != left && parts_count(batch) < SEARCH_MAX_INPUTS) {
		int nearest = __builtin_ctzll(left & ~batch);

		for (part_set rest = left & ~batch; rest; rest &= rest - 1)
			if (delays[__builtin_ctzll(rest)] < delays[nearest])
				nearest = __builtin_ctzll(rest);
		batch |= (part_set)1 << nearest;
	}
	return batch;
}

/* Removes each step that is combined at its destination, as nothing has to be sent for it. */
static void merge_steps(struct query_plan *plan)
{
	for (unsigned i = plan->step_count; i-- > 0;) {
		struct plan_step *step = &plan->steps[i];

		if (parts_count(step->parts) > 1 && !step->reused &&
		    step->node == query_plan_destination(plan, step))
			*step = plan->steps[--plan->step_count];
	}
}

void optimise(struct query_plan *plan, enum search_order order)
{
	part_set left = request_all_parts(plan->request);

	while (left && order != SEARCH_NONE) {
		part_set batch = next_batch(plan, left);

		if (order == SEARCH_TOP_DOWN)
			combine_within(plan, batch, plan->hierarchy->top);
		else
			combine_bottom_up(plan, batch);
		left &= ~batch;
	}
	merge_steps(plan);
}
