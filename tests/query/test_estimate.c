/* estimate(): its bound, its count of updates against a plain copy, and what it saves. */
#include "tests/query/host.h"
#include "tests/query/naive.h"
#include "tests/support/testing.h"

#include <math.h>

/* An estimate of A, beside the copy that a plain subscription would hold. */
struct race {
	struct host *host;
	const char *tolerance;
	struct watch *estimate;
	char plain[VALUE_MAX_LENGTH + 1];
	unsigned plain_updates;
	unsigned updates;
};

static struct race race_begin(const char *tolerance)
{
	g_autofree char *text = g_strdup_printf("=estimate(A,%s)", tolerance);
	struct host *host = host_new();

	return (struct race){host, tolerance, host_watch(host, text), .plain = "nan"};
}

/* Checks both promises at every sample, and so for every trace that stops short of this one. */
G_GNUC_PRINTF(2, 3) static void race_publish(struct race *race, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *value = g_strdup_vprintf(format, arguments);

	va_end(arguments);
	g_string_truncate(race->estimate->results, 0);
	host_observe(race->host, "A", value);
	race->updates += race->estimate->results->len > 0;
	if (!naive_is_near(race->plain, value, race->tolerance)) {
		g_strlcpy(race->plain, value, sizeof(race->plain));
		race->plain_updates++;
	}
	if (!naive_is_near(race->estimate->latest.text, value, race->tolerance))
		fail_msg("%s is not within %s of %s", race->estimate->latest.text, race->tolerance,
		         value);
	assert_in_range(100 * race->updates, 0, 105 * race->plain_updates);
}

/* Returns how many times fewer updates the estimate had. */
static double race_end(struct race *race)
{
	host_free(race->host);
	return (double)race->plain_updates / race->updates;
}

static double gaussian(GRand *random)
{
	return sqrt(-2 * log(1 - g_rand_double(random))) * cos(2 * G_PI * g_rand_double(random));
}

static void a_ramp_takes_about_half_the_updates_whatever_its_slope(void **state)
{
	static const char *const tolerances[] = {"0.74", "3.7", "1%"};

	for (size_t i = 0; i < 2 * G_N_ELEMENTS(tolerances); i++) {
		struct race race = race_begin(tolerances[i / 2]);

		for (int step = 0; step < 8000; step++)
			race_publish(&race, "%de-2", 37 * (i % 2 ? step + 500 : 8500 - step));
		assert_true(race_end(&race) > (i < 4 ? 1.8 : 1.6));
	}
}

static void noise_takes_half_the_updates_and_few_digits(void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct race race = race_begin("0.19");
	int short_ones = 0;

	for (int step = 0; step < 4000; step++) {
		race_publish(&race, "%.9f", 20 + 0.1 * gaussian(random));
		short_ones += race.estimate->latest.length <= strlen("20.01");
	}
	assert_in_range(short_ones, 3700, 4000);
	assert_true(race_end(&race) > 1.9);
}

static void a_price_that_walks_by_ticks_is_held_between_them(void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct race race = race_begin("0.02");
	int cents = 10000;

	for (int step = 0; step < 8000; step++)
		race_publish(&race, "%de-2", cents += g_rand_boolean(random) ? 1 : -1);
	assert_true(race_end(&race) > 1.4);
}

/*
 * The opponent teaches the filters a trend, and then picks samples that only the estimate does not
 * hold.
 */
static void no_opponent_makes_it_send_over_a_twentieth_more(void **state)
{
	struct race race = race_begin("1");
	double value = 0;

	race_publish(&race, "0");
	for (int step = 0; step < 4000; step++) {
		double plain = g_ascii_strtod(race.plain, NULL);
		double estimate = value_to_double(&race.estimate->latest);

		value = estimate == plain ? value + 0.5
		                          : plain + copysign(0.9999, plain - estimate);
		race_publish(&race, "%.4f", value);
	}
	assert_true(race_end(&race) < 1);
}

/* Stretches of trends, noise, square waves and spikes, in whole numbers. */
static int next_of_medley(GRand *random, int step, int before)
{
	switch (step / 70 % 5) {
	case 0:
		return before + 7;
	case 1:
		return before + g_rand_int_range(random, -25, 26);
	case 2:
		return g_rand_int_range(random, -20, 21);
	case 3:
		return step % 2 * 20;
	default:
		return g_rand_int_range(random, 0, 9) ? 0 : 100000;
	}
}

static void both_promises_hold_at_any_size_and_across_nan(void **state)
{
	static const struct {
		const char *tolerance;
		const char *digits; /* that each value starts with */
		int exponent;
	} scales[] = {
		{"20", "", 0},
		{"0.2", "1234567890123456789012345678901234", -2},
		{"0.2", "12345678901234567890123456789012345678901234", -2},
		{"2e-299", "", -300},
		{"2e301", "", 300},
		{"1e307", "", 302},
		{"1e-307", "", 290},
		{"0.333333333333333333333333333333333333333", "", -2},
		{"0.002%", "1", -3},
		{"10%", "", 0},
		{"250%", "", 0},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(scales); i++) {
		g_autoptr(GRand) random = g_rand_new_with_seed((guint32)i);
		struct race race = race_begin(scales[i].tolerance);
		const char *digits = scales[i].digits;

		for (int step = 0, value = 0; step < 1400; step++) {
			value = next_of_medley(random, step, value) % 200000;
			if (g_rand_int_range(random, 0, 100) == 0)
				race_publish(&race, "nan");
			else
				race_publish(&race, "%s%06de%d", digits,
				             *digits ? ABS(value) : value, scales[i].exponent);
		}
		race_end(&race);
	}
}

static void an_estimate_starts_from_the_value_that_the_item_has(void **state)
{
	g_autoptr(host_type) host = host_new();

	host_publish(host, "A 20.25");
	const struct watch *watch = host_watch(host, "=estimate(A,0.5)");

	host_publish(host, "A 20.74 A 20.75");
	host_delete(host, "A");
	assert_string_equal(watch->results->str, "20.25 20.75 NaN");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_ramp_takes_about_half_the_updates_whatever_its_slope),
		cmocka_unit_test(noise_takes_half_the_updates_and_few_digits),
		cmocka_unit_test(a_price_that_walks_by_ticks_is_held_between_them),
		cmocka_unit_test(no_opponent_makes_it_send_over_a_twentieth_more),
		cmocka_unit_test(both_promises_hold_at_any_size_and_across_nan),
		cmocka_unit_test(an_estimate_starts_from_the_value_that_the_item_has),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
