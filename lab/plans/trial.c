#include "lab/plans/trial.h"

#include "lab/plans/running.h"

struct grouping {
	part_set groups[PROBLEM_MOST_PARTS];
	unsigned count;
};

static part_set take_quietest(struct grouping *left, const struct plan_request *request)
{
	unsigned quietest = 0;

	for (unsigned i = 1; i < left->count; i++)
		if (request_variance(request, left->groups[i]) <
		    request_variance(request, left->groups[quietest]))
			quietest = i;
	part_set parts = left->groups[quietest];

	left->groups[quietest] = left->groups[--left->count];
	return parts;
}

/* Huffman's tree, whose intermediate results have the least total rate. */
static struct grouping group_by_rate(const struct plan_request *request)
{
	struct grouping left = {0}, made = {0};

	for (; left.count < request->part_count; left.count++)
		left.groups[left.count] = (part_set)1 << left.count;
	while (left.count > 1) {
		part_set pair = take_quietest(&left, request);

		pair |= take_quietest(&left, request);
		left.groups[left.count++] = made.groups[made.count++] = pair;
	}
	return made;
}

static bool is_in_grouping(void *context, part_set parts)
{
	const struct grouping *grouping = context;

	for (unsigned i = 0; i < grouping->count; i++)
		if (grouping->groups[i] == parts)
			return true;
	return false;
}

static void plan_query(const struct trial *trial, const struct hierarchy *hierarchy,
                       struct plan_request request, struct running *running,
                       struct trial_result *result, unsigned number)
{
	g_autoptr(GArray) advertisements = running_advertisements(running, &request);
	struct grouping grouping = group_by_rate(&request);
	struct query_plan plan;

	request.advertisements = (const struct advertisement *)advertisements->data;
	request.advertisement_count = advertisements->len;
	request.is_as_published = trial->planning == PLANNING_AS_PUBLISHED;
	request.context = &grouping;
	request.may_group = trial->planning == PLANNING_FIRST ? is_in_grouping : NULL;
	query_plan_init(&plan, hierarchy, &request);
	optimise(&plan, trial->order);
	result->alone[number] = query_plan_usage(&plan);
	result->considered += (double)plan.considered / PROBLEM_QUERIES;
	if (trial->reuses)
		running_add(running, &plan);
	else
		result->usage += result->alone[number];
}

struct trial_result trial_run(const struct trial *trial, uint32_t seed)
{
	g_autoptr(problem_type) problem = problem_new(seed);
	g_autoptr(hierarchy_type) hierarchy =
		internet_cluster(problem->internet, trial->cluster_limit);
	g_autoptr(running_type) running = running_new();
	struct trial_result result = {0};

	for (unsigned i = 0; i < PROBLEM_QUERIES; i++)
		plan_query(trial, hierarchy, problem->queries[i], running, &result, i);
	result.usage += running_usage(running);
	return result;
}
