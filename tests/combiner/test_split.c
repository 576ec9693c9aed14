/* How expressions are split among sources, and the bounds of what is put together again. */
#include "combiner/bound.h"
#include "tests/combiner/sources.h"
#include "tests/query/naive.h"
#include "tests/support/testing.h"

#include <math.h>

static void assert_parts(const char *expression, const char *expected)
{
	g_autoptr(sources_type) sources = sources_new(expression, NULL);
	g_autoptr(GString) names = g_string_new(NULL);

	assert_non_null(sources->split);
	for (unsigned i = 0; i < sources->split->parts->len; i++)
		g_string_append_printf(names, "%s%s", i ? " | " : "",
		                       sources_part(sources, i)->name);
	assert_string_equal(names->str, expected);
}

static void assert_refused(const char *expression, const char *message)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(sources_type) sources = sources_new(expression, &error);

	assert_null(sources->split);
	assert_contains(error->message, message);
}

static void the_largest_parts_go_to_their_sources(void **state)
{
	assert_parts("=(100*A+50*B)/C", "=100*A+50*B | C");
	assert_parts("=A*C+A*D", "A | C | D");
	assert_parts("=avg(A,10m)>C", "=avg(A,10m) | C");
	assert_parts("=fuse(sensor(A,0.9),sensor(C,C.q),keep 1)", "A | C | C.q");
}

static void lists_are_regrouped_by_source(void **state)
{
	assert_parts("=A+C-B+2*C2+1", "=A-B | =C+2*C2");
	assert_parts("=0.5*(A+C)-2*(B-C2)", "=0.5*A-2*B | =0.5*C-2*-C2");
	assert_parts("=avg(A,C,B,D)", "=A+B | C | D");
	assert_parts("=A+C>B", "=A-B | C");
	assert_parts("=max(A,C,B)", "=max(A,B) | C");
	assert_parts("=A>1 and C>2 and B>3", "=A>1 and B>3 | =C>2");
}

static void an_aggregate_is_split_among_all_who_could_match(void **state)
{
	assert_parts("=count(\"[A-C]\")", "=count(\"[A-C]\") | =count(\"[A-C]\")");
	assert_parts("=max(\"[CD]\")+sum(\"A*\")", "=max(\"[CD]\") | =count(\"[CD]\") | "
	                                           "=max(\"[CD]\") | =count(\"[CD]\") | "
	                                           "=sum(\"A*\")");
}

static void a_window_takes_each_sample_from_one_part(void **state)
{
	assert_parts("=avg((A+B)/C,10m)", "=A+B@all | =C@all");
	assert_parts("=avg((2*A-C)/A,10m)", "=A@all | =C@all");
	assert_parts("=D>avg(C+A+C2,10m)", "D | =avg(C+A+C2,10m)");
	assert_parts("=avg(sum(\"A*x\")*C/sum(\"A*y\"),1m)",
	             "=sum(\"A*x\")@all | =C@all | =sum(\"A*y\")@all");
	assert_refused("=avg(max(\"*\")-min(\"*\"),10m)", "column 15: a window over several");
	assert_refused("=avg(A*C/sum(\"A*\"),10m)", "would sample an item twice");
}

static void too_many_parts_are_refused(void **state)
{
	g_autoptr(GString) text = g_string_new("=0");

	for (int i = 0; i < SPLIT_MAX_PARTS; i++)
		g_string_append_printf(text, "+A%d*C", i);
	assert_refused(text->str, "1001 parts at its sources, and the limit is 1000");
}

static void nested_factors_do_not_multiply_the_formula(void **state)
{
	g_autoptr(GString) text = g_string_new("A*C");

	for (int i = 0; i < 1000; i++)
		g_string_append(text, "+A*C");
	for (int i = 0; i < 30; i++)
		g_string_append(g_string_prepend(text, "2*("), "+A)");
	g_autoptr(sources_type) sources = sources_new(g_string_prepend(text, "=")->str, NULL);

	assert_in_range(sources->split->size, 3000, text->len);
}

static struct naive_event random_event(GRand *random)
{
	static const char *const values[] = {"0", "1", "2", "3", "0.5", "-1", "1.25", "nan"};
	struct naive_event event = {.item = g_rand_int_range(random, 0, NAIVE_ITEMS)};

	if (g_rand_boolean(random))
		g_strlcpy(event.value, values[g_rand_int_range(random, 0, G_N_ELEMENTS(values))],
		          sizeof(event.value));
	else
		g_snprintf(event.value, sizeof(event.value), "%de-3",
		           g_rand_int_range(random, -3000, 3000));
	return event;
}

static void assert_exact(struct sources *sources, struct naive *naive,
                         const struct naive_event *history, int step, struct value *truth)
{
	struct formula *root = sources->split->root;

	for (unsigned i = 0; i < sources->split->parts->len; i++)
		sources_send(sources, i);
	formula_compute(root, 0);
	decimal_write(&root->value, truth);
	if (!naive_agrees(naive, history, step, truth->text) ||
	    formula_bound(root, RADIUS_VOUCHED) != 0)
		fail_msg("step %d: %s gave %s", step, naive_text(naive), truth->text);
}

/* Moves each part by up to a radius, often the whole of it. Counts move by whole numbers. */
static void blur_parts(struct sources *sources, GRand *random)
{
	for (unsigned i = 0; i < sources->split->parts->len; i++) {
		struct part *part = sources_part(sources, i);
		int thousandths = (1 << g_rand_int_range(random, 0, 12)) * g_rand_boolean(random);
		int error = thousandths * g_rand_int_range(random, -2, 3) / 2;

		part->radii[RADIUS_ASKED] = thousandths * (FIXED_ONE / 1000);
		if (part->is_measurable)
			decimal_add(&part->value, &(struct decimal){.word = error, .exponent = -3});
	}
}

/* Returns whether there was a bound to check. */
static bool assert_bounded(struct formula *root, const struct value *truth, const char *text)
{
	struct decimal error = {0};

	formula_compute(root, 0);
	double bound = formula_bound(root, RADIUS_ASKED);

	decimal_read(&error, truth);
	decimal_subtract(&error, &root->value);
	decimal_round(&error);
	if (isfinite(bound) && (value_is_number(truth) ? !(fabs(decimal_to_double(&error)) <= bound)
	                                               : !root->value.is_nan))
		fail_msg("%s is %s, and not %g within %g", text, truth->text,
		         decimal_to_double(&root->value), bound);
	decimal_clear(&error);
	return isfinite(bound) && bound > 0;
}

static unsigned check_seed(unsigned seed)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	struct naive *naive = naive_new_with(random, 1 + (int)(seed % 3), false);
	g_autofree char *text = g_strconcat("=", naive_text(naive), NULL);
	g_autoptr(sources_type) sources = sources_new(text, NULL);
	struct naive_event history[NAIVE_STEPS] = {{.item = -1}};
	unsigned bounded = 0;
	struct value truth;

	for (int step = 0; step < NAIVE_STEPS; step++) {
		if (step > 0) {
			history[step] = random_event(random);
			sources_publish(sources, (char[]){(char)('A' + history[step].item), 0},
			                history[step].value);
		}
		assert_exact(sources, naive, history, step, &truth);
		blur_parts(sources, random);
		bounded += assert_bounded(sources->split->root, &truth, text);
	}
	naive_free(naive);
	return bounded;
}

static void exact_parts_give_the_true_value_and_others_a_true_bound(void **state)
{
	unsigned seeds = setting("SEEDS", 1000);
	unsigned bounded = 0;

	for (unsigned seed = 0; seed < seeds; seed++)
		bounded += check_seed(seed);
	assert_true(bounded > seeds * NAIVE_STEPS / 10);
}

static double bound_with(const char *expression, const char *a, const char *c, double radius)
{
	g_autoptr(sources_type) sources = sources_new(expression, NULL);

	sources_publish(sources, "A", a);
	sources_publish(sources, "C", c);
	for (unsigned i = 0; i < sources->split->parts->len; i++) {
		sources_send(sources, i);
		sources_part(sources, i)->radii[RADIUS_VOUCHED] = (fixed)(radius * 1e18);
	}
	formula_compute(sources->split->root, 0);
	return formula_bound(sources->split->root, RADIUS_VOUCHED);
}

static void what_could_go_either_way_has_no_bound(void **state)
{
	assert_true(bound_with("=A>C", "10", "9", 0.4) == 0);
	assert_true(isinf(bound_with("=A>C", "10", "9", 0.5)));
	assert_true(bound_with("=A>=C", "10", "10", 0) == 0);
	assert_true(isinf(bound_with("=A/C", "10", "0.5", 0.5)));
	assert_true(bound_with("=A/C", "10", "0", 0) == 0);
	assert_true(bound_with("=A/C", "nan", "0", 1) == 0);
	assert_true(isinf(bound_with("=A*C", "1e15", "1e15", 1)));
	assert_true(bound_with("=A+C", "1e30", "1e30", 1) == 0);
	assert_float_equal(bound_with("=fuse(sensor(A,1),sensor(C,1))", "1", "2", 0.5), 0.5, 1e-6);
	assert_true(isinf(bound_with("=fuse(sensor(A,C),sensor(C,1))", "1", "2", 0.5)));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_largest_parts_go_to_their_sources),
		cmocka_unit_test(lists_are_regrouped_by_source),
		cmocka_unit_test(an_aggregate_is_split_among_all_who_could_match),
		cmocka_unit_test(a_window_takes_each_sample_from_one_part),
		cmocka_unit_test(too_many_parts_are_refused),
		cmocka_unit_test(nested_factors_do_not_multiply_the_formula),
		cmocka_unit_test(exact_parts_give_the_true_value_and_others_a_true_bound),
		cmocka_unit_test(what_could_go_either_way_has_no_bound),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
