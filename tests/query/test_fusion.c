/* Sensor fusion, against the paper's example and a search of every combination. */
#include "query/sensor_choice.h"
#include "tests/query/host.h"
#include "tests/support/testing.h"

#include <math.h>

/* The qualities in Example 3.2 of Peng and Candan, whose target is 0.8. */
#define SENSOR_I "sensor(I,0.6,0)"
#define SENSOR_J "sensor(J,0.5,0.4)"
#define SENSOR_K "sensor(K,0.6,0.2)"
#define CONFIDENCE(sensors) "=confidence(fuse(" sensors ",target 0.8))"

static const char *value_of(struct host *host, const char *expression)
{
	return host_watch(host, expression)->latest.text;
}

static void the_better_sensor_can_make_the_worse_pair(void **state)
{
	g_autoptr(host_type) host = host_new();

	host_publish(host, "I 10 J 20 K 40");
	/* The normal tails past the paper's 0.474, 0.447, 0.79 and 0.894 deviations. */
	assert_string_equal(value_of(host, CONFIDENCE(SENSOR_J)), "0.317628");
	assert_string_equal(value_of(host, CONFIDENCE(SENSOR_K)), "0.32736");
	assert_string_equal(value_of(host, CONFIDENCE(SENSOR_I "," SENSOR_J)), "0.214598");
	assert_string_equal(value_of(host, CONFIDENCE(SENSOR_I "," SENSOR_K)), "0.185547");
}

static void the_best_combination_is_kept_rather_than_the_best_sensors(void **state)
{
	g_autoptr(host_type) host = host_new();

	host_publish(host, "I 10 K 40 M 1000");
	/* Alone, M is less likely to meet the target than K. With a sure sensor, M does better. */
	assert_string_equal(value_of(host, "=fuse(" SENSOR_K
	                                   ",sensor(M,0.75,0.001),keep 1,target 0.8,confidence 0)"),
	                    "40");
	assert_string_equal(value_of(host, "=fuse(sensor(I,0.9)," SENSOR_K
	                                   ",sensor(M,0.75,0.001),keep 2,target 0.8)"),
	                    "505");
}

static void fusion_leaves_out_sensors_that_are_nan(void **state)
{
	g_autoptr(host_type) host = host_new();

	host_define(host, "T", "=fuse(sensor(A,0.9),sensor(B,B.quality),sensor(C,0.5),keep 2)");
	struct watch *reading = host_watch(host, "=T");
	struct watch *quality = host_watch(host, "=quality(T)");

	host_publish(host, "C 30 A 20 B 21 B.quality 0.7 A nan B.quality nan C nan");
	assert_string_equal(reading->results->str, "NaN 30 25 20.5 25.5 30 NaN");
	assert_string_equal(quality->results->str, "NaN 0.5 0.7 0.8 0.6 0.5 NaN");
}

static void fusion_is_nan_while_no_combination_meets_the_target(void **state)
{
	g_autoptr(host_type) host = host_new();
	struct watch *average = host_watch(host, "=fuse(sensor(A,0.7),sensor(B,Q),target 0.8)");
	struct watch *minimum = host_watch(host, "=fuse_min(sensor(A,0.9),sensor(B,Q),target 0.8)");
	struct watch *least = host_watch(host, "=quality(fuse_min(sensor(A,0.85),sensor(B,Q)))");
	struct watch *unsure =
		host_watch(host, "=fuse(sensor(B,0.9,V),target 0.8,confidence 0.95)");

	host_publish(host, "Q 0.9 B 2 A 4 Q 0.89 Q 0.79 V 0.001 V 0.01");
	assert_string_equal(average->results->str, "NaN 2 3 NaN");
	assert_string_equal(minimum->results->str, "NaN 2 3 NaN");
	assert_string_equal(least->results->str, "NaN 0.9 0.85 0.79");
	assert_string_equal(unsure->results->str, "NaN 2 NaN");
}

static void too_many_combinations_are_refused(void **state)
{
	g_autoptr(host_type) host = host_new();
	g_autoptr(GString) text = g_string_new("=fuse(");

	for (int i = 0; i < 20; i++)
		g_string_append_printf(text, "sensor(S%d,0.9,0.1),", i);
	g_string_append(text, "keep 10,target 0.8)");
	host_assert_refuses(host, NULL, text->str, "limit of 20000 combinations");
}

static double tail(double mean, double variance, double target)
{
	return variance > 0 ? erfc((target - mean) / sqrt(2 * variance)) / 2 : mean >= target;
}

static double confidence_of(const struct sensor_criteria *criteria,
                            const struct sensor_quality *sensors, uint64_t kept)
{
	double mean = 0;
	double variance = 0;
	double all = 1;

	for (; kept; kept >>= 1, sensors++) {
		if (kept & 1) {
			mean += sensors->mean / criteria->keep;
			variance += sensors->variance / criteria->keep / criteria->keep;
			all *= tail(sensors->mean, sensors->variance, criteria->target);
		}
	}
	return criteria->by_minimum ? all : tail(mean, variance, criteria->target);
}

static void no_combination_beats_the_one_chosen(void **state)
{
	enum { SENSORS = 7 };
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int round = 0; round < 2000; round++) {
		struct sensor_criteria criteria = {g_rand_int_range(random, 1, SENSORS + 1),
		                                   round % 2, true, g_rand_double(random)};
		struct sensor_quality sensors[SENSORS];
		double best = 0;

		for (unsigned i = 0; i < SENSORS; i++)
			sensors[i] = (struct sensor_quality){
				i, g_rand_double(random),
				fmax(0, g_rand_double_range(random, -0.2, 0.4))};
		for (uint64_t kept = 0; kept < 1 << SENSORS; kept++)
			if (__builtin_popcountll(kept) == (int)criteria.keep)
				best = fmax(best, confidence_of(&criteria, sensors, kept));
		struct sensor_choice choice = sensors_choose(&criteria, sensors, SENSORS);

		assert_int_equal(__builtin_popcountll(choice.kept), criteria.keep);
		assert_true(fabs(confidence_of(&criteria, sensors, choice.kept) - best) < 1e-9);
		assert_true(fabs(choice.confidence - best) < 1e-9);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_better_sensor_can_make_the_worse_pair),
		cmocka_unit_test(the_best_combination_is_kept_rather_than_the_best_sensors),
		cmocka_unit_test(fusion_leaves_out_sensors_that_are_nan),
		cmocka_unit_test(fusion_is_nan_while_no_combination_meets_the_target),
		cmocka_unit_test(too_many_combinations_are_refused),
		cmocka_unit_test(no_combination_beats_the_one_chosen),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
