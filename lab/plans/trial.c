#include "lab/plans/trial.h"

#include "lab/plans/internet.h"
#include "lab/plans/running.h"

#include <math.h>

/* A part stands for stocks that are worth 10,000, and a query follows their sum to 0.05%. */
#define RADIUS_PER_PART 5.0

struct grouping {
	part_set groups[TRIAL_MOST_PARTS];
	unsigned count;
};

/* Moves `count` random elements to the front. */
static void choose(struct plan_part *parts, int among, int count, GRand *random)
{
	for (int i = 0; i < count; i++) {
		int other = g_rand_int_range(random, i, among);
		struct plan_part chosen = parts[other];

		parts[other] = parts[i];
		parts[i] = chosen;
	}
}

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
	if (trial->planning != PLANNING_NONE)
		optimise(&plan, trial->order);
	result->alone[number] = query_plan_usage(&plan);
	result->considered += (double)plan.considered / TRIAL_QUERIES;
	if (trial->reuses)
		running_add(running, &plan);
	else
		result->usage += result->alone[number];
}

struct trial_result trial_run(const struct trial *trial, uint32_t seed)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	g_autoptr(internet_type) internet = internet_new(TRIAL_NODES, random);
	g_autoptr(hierarchy_type) hierarchy = internet_cluster(internet, trial->cluster_limit);
	g_autoptr(running_type) running = running_new();
	struct plan_part parts[TRIAL_NODES];
	struct trial_result result = {0};

	for (unsigned i = 0; i < TRIAL_NODES; i++)
		parts[i] = (struct plan_part){i + 1, pow(10, g_rand_double(random))};
	choose(parts, TRIAL_NODES, TRIAL_SOURCES, random);
	for (unsigned i = 0; i < TRIAL_QUERIES; i++) {
		int count = g_rand_int_range(random, TRIAL_FEWEST_PARTS, TRIAL_MOST_PARTS + 1);
		member_id reader = (member_id)g_rand_int_range(random, 1, TRIAL_NODES + 1);

		choose(parts, TRIAL_SOURCES, count, random);
		plan_query(trial, hierarchy,
		           (struct plan_request){reader, RADIUS_PER_PART * count, parts,
		                                 .part_count = (unsigned)count},
		           running, &result, i);
	}
	result.usage += running_usage(running);
	return result;
}
