/* Random walks behind deadbands. A new radius takes effect a few steps after it is asked for. */
#include "combiner/bound.h"
#include "combiner/shares.h"
#include "tests/combiner/sources.h"
#include "tests/support/testing.h"

#include <math.h>

enum { ROUND_TRIP = 3, STEPS = 20000 };

struct scenario {
	const char *expression;
	double need;
	bool is_percent;
	int starts[3]; /* of A, C and D, in hundredths */
	int steps[3];
};

struct outcome {
	unsigned updates;
	unsigned requests;
	unsigned longest_doubt;
	double radii[3];
};

struct walk {
	struct sources *sources;
	struct shares shares;
	struct outcome outcome;
	int answered_at[3];
	fixed asked[3];
};

static void serve_part(struct walk *walk, unsigned index, int step)
{
	struct part *part = sources_part(walk->sources, index);
	const struct value *truth = sources_truth(walk->sources, index);
	struct decimal value = {0};
	struct value held;

	if (step >= walk->answered_at[index])
		part->radii[RADIUS_VOUCHED] = part->radii[RADIUS_ASKED];
	decimal_write(&part->value, &held);
	if (value_is_number(&held) &&
	    ABS(held.amount - truth->amount) <= part->radii[RADIUS_VOUCHED])
		return;
	decimal_read(&value, truth);
	shares_note_update(&walk->shares, part, &value);
	decimal_clear(&value);
	sources_send(walk->sources, index);
	walk->outcome.updates++;
}

static void send_requests(struct walk *walk, int step)
{
	for (unsigned i = 0; i < walk->sources->split->parts->len; i++) {
		fixed *radii = sources_part(walk->sources, i)->radii;

		if (radii[RADIUS_ASKED] == walk->asked[i])
			continue;
		walk->outcome.requests++;
		walk->asked[i] = radii[RADIUS_ASKED];
		walk->answered_at[i] = step + ROUND_TRIP;
		radii[RADIUS_VOUCHED] = MAX(radii[RADIUS_VOUCHED], radii[RADIUS_ASKED]);
	}
}

static void move(struct sources *sources, struct scenario *scenario, GRand *random)
{
	for (int i = 0; i < 3; i++) {
		scenario->starts[i] += scenario->steps[i] * (g_rand_boolean(random) ? 1 : -1);
		g_autofree char *value = g_strdup_printf("%de-2", scenario->starts[i]);

		sources_publish(sources, (char[]){"ACD"[i], 0}, value);
	}
}

static struct outcome play(struct scenario scenario, unsigned seed)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	g_autoptr(sources_type) sources = sources_new(scenario.expression, NULL);
	struct formula *root = sources->split->root;
	struct walk walk = {.sources = sources};
	unsigned doubt = 0;

	for (int step = 0; step < STEPS; step++) {
		move(sources, &scenario, random);
		for (unsigned i = 0; i < sources->split->parts->len; i++)
			serve_part(&walk, i, step);
		formula_compute(root, 0);
		double need = scenario.need * (scenario.is_percent ? root->size / 100 : 1);
		bool was_vouched = formula_bound(root, RADIUS_VOUCHED) <= need;

		shares_adjust(&walk.shares, sources->split, need);
		send_requests(&walk, step);
		/* Nothing may be loosened before the room for it has been made. */
		assert_true(!was_vouched || formula_bound(root, RADIUS_VOUCHED) <= need);
		doubt = was_vouched || root->value.is_nan ? 0 : doubt + 1;
		walk.outcome.longest_doubt = MAX(walk.outcome.longest_doubt, doubt);
	}
	for (int i = 0; i < 3; i++)
		walk.outcome.radii[i] = fixed_to_double(walk.asked[i]);
	if (setting("VERBOSE", 0))
		print_message("%s: %u updates, %u requests, doubt %u, radii %g %g %g\n",
		              scenario.expression, walk.outcome.updates, walk.outcome.requests,
		              walk.outcome.longest_doubt, walk.outcome.radii[0],
		              walk.outcome.radii[1], walk.outcome.radii[2]);
	return walk.outcome;
}

static void a_sum_is_shared_by_the_cube_root_of_the_variance(void **state)
{
	struct outcome outcome = play((struct scenario){"=A+C+D", 3, .steps = {1, 8, 8}}, 1);

	assert_float_equal(outcome.radii[1] / outcome.radii[0], 4, 1.5);
	assert_float_equal(outcome.radii[0] + outcome.radii[1] + outcome.radii[2], 2.9, 0.1);
	assert_int_equal(outcome.longest_doubt, 0);
	assert_in_range(outcome.requests, 3, 15);
}

static void a_part_that_never_moves_gets_next_to_nothing(void **state)
{
	struct outcome outcome =
		play((struct scenario){"=A/C", 0.05, true, {10000000, 130}, {200, 0}}, 1);

	assert_true(outcome.radii[0] > 0.8 * 100000 * 0.0005);
}

static void a_need_of_0_keeps_every_part_exact(void **state)
{
	assert_int_equal(play((struct scenario){"=A*C+D", 0, .steps = {1, 2, 3}}, 1).requests, 0);
}

static void an_alert_far_from_its_threshold_is_nearly_free(void **state)
{
	struct outcome outcome = play((struct scenario){"=A>C", 0, false, {5000}, {1, 1}}, 1);

	assert_in_range(outcome.updates + outcome.requests, 1, 40);
}

/* Each of these crosses 0, a threshold or a pole again and again. */
static void doubts_are_short_and_requests_are_few_beside_updates(void **state)
{
	static const struct scenario scenarios[] = {
		{"=A>C", 0, .steps = {1, 1}},
		{"=A+C==D", 0, .steps = {1, 1, 2}},
		{"=A-C", 5, true, .steps = {3, 1}},
		{"=A*C", 0.5, .steps = {3, 1}},
		{"=A/C+D", 0.5, .steps = {3, 1, 1}},
		{"=max(A,C,D)", 0.1, .steps = {1, 2, 3}},
		{"=(A>C)*D+abs(A-D)", 0.2, .steps = {1, 1, 1}},
	};

	for (unsigned i = 0; i < G_N_ELEMENTS(scenarios); i++) {
		struct outcome outcome = play(scenarios[i], setting("FIRST_SEED", 1) + i);

		assert_in_range(outcome.longest_doubt, 0, 2 * ROUND_TRIP);
		assert_true(outcome.requests * 3 < outcome.updates);
		assert_true(outcome.updates + outcome.requests * 3 < STEPS * 2);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_sum_is_shared_by_the_cube_root_of_the_variance),
		cmocka_unit_test(a_part_that_never_moves_gets_next_to_nothing),
		cmocka_unit_test(a_need_of_0_keeps_every_part_exact),
		cmocka_unit_test(an_alert_far_from_its_threshold_is_nearly_free),
		cmocka_unit_test(doubts_are_short_and_requests_are_few_beside_updates),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
