/* The optimiser's plans and clusters, against brute force and on whole nodes. */
#include "lab/plans/internet.h"
#include "lab/plans/running.h"
#include "lab/plans/trial.h"
#include "lab/scenario/scenario.h"
#include "lab/sim/deployment.h"
#include "tests/support/testing.h"

#include <math.h>

enum { MOST_NODES = 8 };

/* Nodes on a line, from node 1. */
struct line {
	double milliseconds[MOST_NODES + 1];
	struct hierarchy *hierarchy;
};

static double along_line(void *context, member_id a, member_id b)
{
	const struct line *line = context;

	return fabs(line->milliseconds[a] - line->milliseconds[b]) / 1000;
}

static void cluster_line(struct line *line, unsigned count, unsigned cluster_limit)
{
	line->hierarchy = hierarchy_new(&(struct delays){line, along_line}, cluster_limit);
	for (member_id node = 1; node <= count; node++)
		hierarchy_add(line->hierarchy, node);
}

static struct query_plan plan_of(const struct hierarchy *hierarchy,
                                 const struct plan_request *request, enum search_order order)
{
	struct query_plan plan;

	query_plan_init(&plan, hierarchy, request);
	optimise(&plan, order);
	return plan;
}

static const struct plan_step *step_of(const struct query_plan *plan, part_set parts)
{
	for (unsigned i = 0; i < plan->step_count; i++)
		if (plan->steps[i].parts == parts)
			return &plan->steps[i];
	return NULL;
}

/* Two sources are near each other, and a third is near the two readers, 4 and 5. */
static struct line two_shores = {.milliseconds = {0, 0, 1, 100, 110, 110.1}};
static const struct plan_part shore_parts[] = {{1, 8}, {2, 1}, {3, 1}};
static const struct plan_request shore_request = {4, 1, shore_parts, .part_count = 3};

static int build_shores(void **state)
{
	cluster_line(&two_shores, 5, 3);
	return 0;
}

static int free_shores(void **state)
{
	hierarchy_free(two_shores.hierarchy);
	return 0;
}

static void distant_neighbours_are_combined_at_the_busier_one(void **state)
{
	for (enum search_order order = SEARCH_TOP_DOWN; order <= SEARCH_BOTTOM_UP; order++) {
		struct query_plan plan = plan_of(two_shores.hierarchy, &shore_request, order);
		double cost = cbrt(0.001 * 1) + cbrt(0.110 * 9) + cbrt(0.010 * 1);

		assert_int_equal(plan.step_count, 4);
		assert_int_equal(step_of(&plan, 3)->node, 1);
		assert_float_equal(query_plan_usage(&plan), pow(cost, 3), 1e-6);
	}
}

static bool only_all_three(void *context, part_set parts)
{
	return parts == 7;
}

static bool not_from_the_first(void *context, member_id provider, member_id dependent)
{
	return provider != 1;
}

static void a_plan_keeps_to_what_can_be_grouped_and_fed(void **state)
{
	struct plan_request request = shore_request;

	request.may_group = only_all_three;
	struct query_plan plan = plan_of(two_shores.hierarchy, &request, SEARCH_TOP_DOWN);

	assert_null(step_of(&plan, 3));
	assert_int_equal(step_of(&plan, 7)->node, 1);
	request.may_group = NULL;
	request.may_feed = not_from_the_first;
	plan = plan_of(two_shores.hierarchy, &request, SEARCH_TOP_DOWN);
	assert_int_equal(step_of(&plan, 3)->node, 2);
}

static void a_neighbours_result_is_reused_unless_it_is_far_too_loose(void **state)
{
	g_autoptr(running_type) running = running_new();
	struct query_plan first = plan_of(two_shores.hierarchy, &shore_request, SEARCH_TOP_DOWN);
	struct plan_request request = shore_request;

	running_add(running, &first);
	assert_float_equal(running_usage(running), query_plan_usage(&first), 1e-6);
	g_autoptr(GArray) advertisements = running_advertisements(running, &request);

	request.reader = 5;
	request.advertisements = (struct advertisement *)advertisements->data;
	request.advertisement_count = advertisements->len;
	struct query_plan second = plan_of(two_shores.hierarchy, &request, SEARCH_TOP_DOWN);

	assert_int_equal(second.step_count, 1);
	assert_int_equal(second.steps[0].reused->node, 4);
	running_add(running, &second);
	assert_true(running_usage(running) < 1.3 * query_plan_usage(&first));

	request.radius = 0.01;
	second = plan_of(two_shores.hierarchy, &request, SEARCH_TOP_DOWN);
	assert_null(step_of(&second, 7));
}

/* Tries every way to split the parts in two, and every node for each half. */
static double least_cost(const struct hierarchy *hierarchy, const struct plan_request *request,
                         part_set parts, member_id at)
{
	double variance = request_variance(request, parts), least = INFINITY;
	member_id source = request->parts[__builtin_ctz(parts)].source;

	if (parts_count(parts) == 1)
		return cbrt(variance * hierarchy_delay(hierarchy, source, at));
	for (member_id node = 1; node <= MOST_NODES; node++)
		for (part_set half = (parts - 1) & parts; half > (parts ^ half);
		     half = (half - 1) & parts) {
			double inputs = least_cost(hierarchy, request, half, node) +
			                least_cost(hierarchy, request, parts ^ half, node);
			double link = cbrt(variance * hierarchy_delay(hierarchy, node, at));

			least = fmin(least, inputs + link);
		}
	return least;
}

static void the_search_of_one_cluster_is_exhaustive(void **state)
{
	for (uint32_t seed = 1; seed <= 50; seed++) {
		g_autoptr(GRand) random = g_rand_new_with_seed(seed);
		g_autoptr(internet_type) internet = internet_new(MOST_NODES, random);
		g_autoptr(hierarchy_type) hierarchy = internet_cluster(internet, MOST_NODES);
		struct plan_part parts[4];
		struct plan_request request = {1, 1, parts, .part_count = 4};

		for (int i = 0; i < 4; i++)
			parts[i] = (struct plan_part){g_rand_int_range(random, 1, MOST_NODES + 1),
			                              g_rand_double_range(random, 1, 10)};
		struct query_plan plan = plan_of(hierarchy, &request, SEARCH_TOP_DOWN);

		assert_float_equal(query_plan_cost(&plan, 15),
		                   least_cost(hierarchy, &request, 15, 1), 1e-6);
	}
}

static void every_plan_is_within_15_percent_of_the_best(void **state)
{
	for (uint32_t seed = 1; seed <= setting("SEEDS", 3); seed++) {
		struct trial trial = {PLANNING_JOINTLY, SEARCH_TOP_DOWN,
		                      .cluster_limit = PROBLEM_NODES};
		struct trial_result best = trial_run(&trial, seed);

		for (trial.cluster_limit = 4; trial.cluster_limit <= 64; trial.cluster_limit *= 2) {
			struct trial_result found = trial_run(&trial, seed);

			for (int i = 0; i < PROBLEM_QUERIES; i++)
				if (!(found.alone[i] <= 1.15 * best.alone[i]))
					fail_msg("seed %u, clusters of %u, query %d: %g against %g",
					         seed, trial.cluster_limit, i, found.alone[i],
					         best.alone[i]);
			assert_true(found.considered < best.considered / 2);
		}
	}
}

static double over_routers(void *scenario, member_id a, member_id b)
{
	return nanos_to_seconds(scenario_delay(scenario, a - 1, b - 1));
}

static double usage_of(const struct hierarchy *hierarchy, const struct plan_request *request)
{
	struct query_plan plan = plan_of(hierarchy, request, SEARCH_TOP_DOWN);

	return query_plan_usage(&plan);
}

static void among_routers_only_the_published_search_is_15_percent_off(void **state)
{
	const struct scenario_recipe recipe = {PROBLEM_NODES - 1, 25 * MILLISECOND, .seed = 1};
	g_autoptr(scenario_type) scenario = scenario_generate(&recipe, NULL, 0);
	const struct delays delays = {scenario, over_routers};
	g_autoptr(hierarchy_type) usual = hierarchy_new(&delays, DEFAULT_CLUSTER_LIMIT);
	g_autoptr(hierarchy_type) flat = hierarchy_new(&delays, PROBLEM_NODES);
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	unsigned published_misses = 0;

	for (member_id node = 1; node <= PROBLEM_NODES; node++) {
		hierarchy_add(usual, node);
		hierarchy_add(flat, node);
	}
	for (unsigned query = 0; query < 300; query++) {
		struct plan_part parts[5];
		struct plan_request request = {1 + query % PROBLEM_NODES, 1, parts,
		                               .part_count = 2 + query % 4};

		for (int i = 0; i < 5; i++)
			parts[i] =
				(struct plan_part){g_rand_int_range(random, 1, PROBLEM_NODES + 1),
			                           g_rand_double_range(random, 1, 10)};
		double allowed = 1.15 * usage_of(flat, &request);

		assert_true(usage_of(usual, &request) <= allowed);
		request.is_as_published = true;
		published_misses += usage_of(usual, &request) > allowed;
	}
	assert_true(published_misses > 0);
}

/* Returns how many nodes the cluster has. */
static unsigned check_cluster(const struct hierarchy *hierarchy, const struct cluster *cluster)
{
	unsigned count = !cluster->children;

	assert_true(hierarchy_has(hierarchy, cluster, cluster->coordinator));
	for (guint i = 0; cluster->children && i < cluster->children->len; i++) {
		assert_in_range(cluster->children->len, 1, hierarchy->cluster_limit);
		count += check_cluster(hierarchy, cluster->children->pdata[i]);
	}
	return count;
}

static void clusters_stay_sound_as_nodes_come_and_go(void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autoptr(internet_type) internet = internet_new(60, random);
	g_autoptr(hierarchy_type) hierarchy = internet_cluster(internet, 3);
	uint64_t present = (UINT64_C(1) << 61) - 2;

	for (int change = 0; change < 4000; change++) {
		member_id node = g_rand_int_range(random, 1, 61);

		present &= ~(UINT64_C(1) << node);
		if (change / 500 % 2) {
			hierarchy_add(hierarchy, node);
			present |= UINT64_C(1) << node;
		} else {
			hierarchy_remove(hierarchy, node);
		}
		if (present)
			assert_int_equal(check_cluster(hierarchy, hierarchy->top),
			                 __builtin_popcountll(present));
	}
}

static void neighbours_share_a_cluster(void **state)
{
	struct line line = {.milliseconds = {0, 0, 100, 1, 101, 2, 102, 3, 103}};

	cluster_line(&line, 8, 4);
	for (member_id node = 3; node <= 8; node++)
		assert_ptr_equal(hierarchy_find(line.hierarchy, node)->parent,
		                 hierarchy_find(line.hierarchy, node - 2)->parent);
	assert_int_equal(line.hierarchy->top->children->len, 2);
	hierarchy_free(line.hierarchy);
}

static void the_work_is_bounded_for_many_sources_and_nodes(void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autoptr(internet_type) internet = internet_new(10000, random);
	g_autoptr(hierarchy_type) hierarchy = internet_cluster(internet, DEFAULT_CLUSTER_LIMIT);
	struct plan_part parts[PLAN_MAX_PARTS];
	struct plan_request request = {1, 1, parts, .part_count = PLAN_MAX_PARTS};
	struct query_plan direct;

	for (int i = 0; i < PLAN_MAX_PARTS; i++)
		parts[i] = (struct plan_part){g_rand_int_range(random, 1, 10001), 1};
	query_plan_init(&direct, hierarchy, &request);
	struct query_plan plan = plan_of(hierarchy, &request, SEARCH_TOP_DOWN);

	assert_in_range(plan.considered, 1, 2000000);
	assert_true(query_plan_usage(&plan) < query_plan_usage(&direct) / 2);
}

static void whole_nodes_save_a_fifth_of_the_usage_and_keep_the_promise(void **state)
{
	g_autoptr(problem_type) problem = problem_new(11);
	struct deployment_result planned = deployment_run(problem, SEARCH_TOP_DOWN, 150 * SECOND);

	assert_true(planned.usage < 0.8 * deployment_run(problem, SEARCH_NONE, 150 * SECOND).usage);
	assert_true(planned.percent_lost < 0.05);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(distant_neighbours_are_combined_at_the_busier_one),
		cmocka_unit_test(a_plan_keeps_to_what_can_be_grouped_and_fed),
		cmocka_unit_test(a_neighbours_result_is_reused_unless_it_is_far_too_loose),
		cmocka_unit_test(the_search_of_one_cluster_is_exhaustive),
		cmocka_unit_test(every_plan_is_within_15_percent_of_the_best),
		cmocka_unit_test(among_routers_only_the_published_search_is_15_percent_off),
		cmocka_unit_test(clusters_stay_sound_as_nodes_come_and_go),
		cmocka_unit_test(neighbours_share_a_cluster),
		cmocka_unit_test(the_work_is_bounded_for_many_sources_and_nodes),
		cmocka_unit_test(whole_nodes_save_a_fifth_of_the_usage_and_keep_the_promise),
	};

	return cmocka_run_group_tests(tests, build_shores, free_shores);
}
