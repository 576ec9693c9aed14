#include "lab/plans/problem.h"

#include <math.h>

/* A part stands for stocks that are worth 10,000, and a query follows their sum to 0.05%. */
#define RADIUS_PER_PART 5.0

/* Moves `count` random elements to the front, and copies them. */
static void choose(struct plan_part *parts, int among, struct plan_part *chosen, int count,
                   GRand *random)
{
	for (int i = 0; i < count; i++) {
		int other = g_rand_int_range(random, i, among);

		chosen[i] = parts[other];
		parts[other] = parts[i];
		parts[i] = chosen[i];
	}
}

struct problem *problem_new(uint32_t seed)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	struct problem *problem = g_new(struct problem, 1);
	struct plan_part parts[PROBLEM_NODES];

	problem->internet = internet_new(PROBLEM_NODES, random);
	for (unsigned i = 0; i < PROBLEM_NODES; i++)
		parts[i] = (struct plan_part){i + 1, pow(10, g_rand_double(random))};
	choose(parts, PROBLEM_NODES, problem->sources, PROBLEM_SOURCES, random);
	for (unsigned i = 0; i < PROBLEM_QUERIES; i++) {
		int count = g_rand_int_range(random, PROBLEM_FEWEST_PARTS, PROBLEM_MOST_PARTS + 1);
		member_id reader = (member_id)g_rand_int_range(random, 1, PROBLEM_NODES + 1);

		choose(parts, PROBLEM_SOURCES, problem->parts[i], count, random);
		problem->queries[i] = (struct plan_request){
			reader, RADIUS_PER_PART * count, problem->parts[i], (unsigned)count,
			.reader_is_source = problem_source_at(problem, reader)};
	}
	return problem;
}

void problem_free(struct problem *problem)
{
	internet_free(problem->internet);
	g_free(problem);
}

const struct plan_part *problem_source_at(const struct problem *problem, member_id node)
{
	for (unsigned i = 0; i < PROBLEM_SOURCES; i++)
		if (problem->sources[i].source == node)
			return &problem->sources[i];
	return NULL;
}
