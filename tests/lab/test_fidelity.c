/* The meter of fidelity loss. */
#include "lab/fidelity.h"
#include "tests/support/testing.h"

#include <math.h>

enum { X, Y, ITEMS };

static struct value value_of(const char *text)
{
	struct value value;

	assert_true(value_parse(&value, text, strlen(text), NULL));
	return value;
}

static void source_is(struct fidelity *meter, size_t item, const char *text, int second)
{
	struct value value = value_of(text);

	fidelity_note_source(meter, item, &value, second * SECOND);
}

static void copy_is(struct fidelity *meter, size_t copy, const char *text, int second)
{
	struct value value = value_of(text);

	fidelity_note_copy(meter, copy, &value, second * SECOND);
}

/* The copy and its source begin at 1.4, before the period: seconds 100 to 200. */
static size_t add_copy(struct fidelity *meter, size_t reader, size_t item, const char *text)
{
	struct tolerance tolerance;

	assert_true(tolerance_parse(&tolerance, text, strlen(text), NULL));

	size_t copy = fidelity_add_copy(meter, reader, item, &tolerance);

	fidelity_set_period(meter, 100 * SECOND, 200 * SECOND);
	source_is(meter, item, "1.4", 0);
	copy_is(meter, copy, "1.4", 0);
	return copy;
}

static void a_move_of_exactly_the_tolerance_is_a_loss_until_either_side_returns(void **state)
{
	g_autoptr(fidelity_type) meter = fidelity_new(1, ITEMS);
	size_t copy = add_copy(meter, 0, X, "0.3");

	source_is(meter, X, "1.69", 105);
	source_is(meter, X, "1.7", 110);
	assert_int_equal(fidelity_violations(meter), 1);
	source_is(meter, X, "1.5", 112);
	source_is(meter, X, "2", 150);
	copy_is(meter, copy, "1.9", 153);
	assert_int_equal(fidelity_violations(meter), 0);
	assert_float_equal(fidelity_loss_percent(meter), 5, 1e-6);
}

static void only_the_period_counts(void **state)
{
	g_autoptr(fidelity_type) meter = fidelity_new(1, ITEMS);
	size_t copy = add_copy(meter, 0, X, "10%");
	double timeline[FIDELITY_SLICES];

	copy_is(meter, copy, "NaN", 50);
	copy_is(meter, copy, "1.3", 101);
	source_is(meter, X, "1.43", 198);
	assert_float_equal(fidelity_loss_percent(meter), 3, 1e-6);
	fidelity_timeline(meter, timeline);
	for (int slice = 0; slice < FIDELITY_SLICES; slice++)
		assert_float_equal(timeline[slice], (slice < 1 || slice >= 98 ? 100 : 0), 1e-6);
	copy_is(meter, copy, "1.43", 250);
	assert_float_equal(fidelity_loss_percent(meter), 3, 1e-6);
}

static void the_timeline_is_right_although_the_end_was_not_known(void **state)
{
	g_autoptr(fidelity_type) meter = fidelity_new(1, ITEMS);
	size_t copy = fidelity_add_copy(meter, 0, X, &(struct tolerance){0});
	double timeline[FIDELITY_SLICES];

	fidelity_set_period(meter, 100 * SECOND, NEVER);
	source_is(meter, X, "2", 100);
	copy_is(meter, copy, "2", 110);
	source_is(meter, X, "3", 180);
	fidelity_set_period(meter, 100 * SECOND, 200 * SECOND);
	assert_float_equal(fidelity_loss_percent(meter), 30, 1e-6);
	fidelity_timeline(meter, timeline);
	for (int slice = 0; slice < FIDELITY_SLICES; slice++) {
		bool borders_a_change = slice == 9 || slice == 10 || slice == 79 || slice == 80;

		assert_float_equal(timeline[slice], (slice < 10 || slice >= 80 ? 100 : 0),
		                   (borders_a_change ? 15 : 1e-3));
	}
}

static void each_reader_counts_alike_however_many_copies_it_has(void **state)
{
	g_autoptr(fidelity_type) meter = fidelity_new(3, ITEMS);

	add_copy(meter, 0, X, "0");
	add_copy(meter, 2, X, "5");
	add_copy(meter, 2, Y, "0");
	source_is(meter, X, "2", 160);
	source_is(meter, Y, "2", 180);

	g_autoptr(GArray) losses = fidelity_reader_losses(meter);

	assert_float_equal(g_array_index(losses, double, 0), 40, 1e-6);
	assert_true(isnan(g_array_index(losses, double, 1)));
	assert_float_equal(g_array_index(losses, double, 2), 10, 1e-6);
	assert_float_equal(fidelity_loss_percent(meter), 25, 1e-6);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			a_move_of_exactly_the_tolerance_is_a_loss_until_either_side_returns),
		cmocka_unit_test(only_the_period_counts),
		cmocka_unit_test(the_timeline_is_right_although_the_end_was_not_known),
		cmocka_unit_test(each_reader_counts_alike_however_many_copies_it_has),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
