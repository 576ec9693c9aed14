#include "query/sensor_choice.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

/* Margins are counted in whole steps, so that 0.7 and 0.9 meet a target of 0.8 exactly. */
#define STEPS_IN_ONE 1e12

/* A set of sensors. It keeps sums and not averages, as the count cancels out of the z-score. */
struct combination {
	uint64_t sensors;
	double margin; /* of the means over the target */
	double variance;
};

struct search {
	struct combination singles[64];
	unsigned count;
	struct combination best;
	double best_z_score;
	unsigned compared;
};

/* By how many standard deviations the average quality clears the target (Example 3.2). */
static double z_score(struct combination combination)
{
	if (combination.variance == 0)
		return combination.margin >= 0 ? INFINITY : -INFINITY;
	return combination.margin / STEPS_IN_ONE / sqrt(combination.variance);
}

static double confidence(struct combination combination)
{
	return erfc(-z_score(combination) / M_SQRT2) / 2;
}

static bool is_better(struct combination a, struct combination b)
{
	if (z_score(a) != z_score(b))
		return z_score(a) > z_score(b);
	return a.margin != b.margin ? a.margin > b.margin : a.sensors < b.sensors;
}

static int compare_singles(const void *first, const void *second)
{
	const struct combination *a = first;
	const struct combination *b = second;

	return is_better(*b, *a) - is_better(*a, *b);
}

static struct combination join(struct combination a, struct combination b)
{
	return (struct combination){a.sensors | b.sensors, a.margin + b.margin,
	                            a.variance + b.variance};
}

static void try_combinations(struct search *search, const struct combination *taken, unsigned next,
                             unsigned missing)
{
	struct combination so_far = *taken;

	for (; missing > 0; missing--, next++) {
		if (next + missing < search->count)
			try_combinations(search, &so_far, next + 1, missing);
		so_far = join(so_far, search->singles[next]);
	}
	search->compared++;
	if (z_score(so_far) >= search->best_z_score && is_better(so_far, search->best)) {
		search->best = so_far;
		search->best_z_score = z_score(so_far);
	}
}

struct sensor_choice sensors_choose(const struct sensor_criteria *criteria,
                                    const struct sensor_quality *qualities, unsigned count)
{
	struct search search = {.count = count, .best_z_score = -INFINITY};
	unsigned keep = MIN(criteria->keep, count);
	bool has_variance = false;
	double all_meet_target = 1;

	g_assert(count <= G_N_ELEMENTS(search.singles));
	for (unsigned i = 0; i < count; i++) {
		search.singles[i] = (struct combination){
			.sensors = UINT64_C(1) << qualities[i].sensor,
			.margin = round((qualities[i].mean - criteria->target) * STEPS_IN_ONE),
			.variance = criteria->has_target ? qualities[i].variance : 0,
		};
		has_variance |= search.singles[i].variance > 0;
	}
	qsort(search.singles, count, sizeof(search.singles[0]), compare_singles);
	for (unsigned i = 0; i < keep; i++) {
		search.best = join(search.best, search.singles[i]);
		all_meet_target *= confidence(search.singles[i]);
	}
	/* With fuse_min, or with no variance, the best single sensors are the best combination. */
	if (has_variance && !criteria->by_minimum)
		try_combinations(&search, &(struct combination){0}, 0, keep);
	return (struct sensor_choice){
		search.best.sensors,
		criteria->by_minimum ? all_meet_target : confidence(search.best), search.compared};
}
