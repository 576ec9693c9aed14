#include "ingest/pace.h"
#include "tests/support/testing.h"

static struct pace pace_new(void)
{
	return (struct pace){.shortest = SECOND, .longest = 60 * SECOND};
}

/* Returns the last interval. */
static nanos drift(struct pace *pace, double tolerances_per_second, int requests)
{
	nanos interval = MAX(pace->interval, SECOND);

	while (requests-- > 0)
		interval = pace_after_answer(
			pace, tolerances_per_second * nanos_to_seconds(interval), interval);
	return interval;
}

static void interval_follows_the_rate_of_change_within_its_limits(void **state)
{
	struct pace pace = pace_new();

	assert_int_equal(drift(&pace, 0, 1), SECOND);
	assert_int_equal(drift(&pace, 0, 20), 60 * SECOND);
	assert_in_range(drift(&pace, 0.04, 300), 9 * SECOND, 11 * SECOND);
	assert_int_equal(drift(&pace, 100, 5), SECOND);
	assert_int_equal(drift(&pace, 0, 100), 60 * SECOND);
}

static void one_stray_move_changes_little_and_a_real_change_is_followed(void **state)
{
	struct pace pace = pace_new();
	nanos steady = drift(&pace, 0.04, 300);

	assert_true(pace_after_answer(&pace, 1.2, steady) > steady * 2 / 3);
	assert_int_equal(drift(&pace, 100, 4), SECOND);
	drift(&pace, 100, 300);
	assert_true(drift(&pace, 0, 50) > 10 * SECOND);
}

static void failures_back_off_and_retry_after_outranks_the_limit(void **state)
{
	struct pace pace = pace_new();

	for (int i = 0; i < 100; i++)
		assert_int_equal(pace_after_failure(&pace, false, 0),
		                 i < 6 ? SECOND << i : 60 * SECOND);
	assert_int_equal(pace_after_failure(&pace, false, 600 * SECOND), 600 * SECOND);
	assert_int_equal(drift(&pace, 100, 1), SECOND);
}

static void too_many_requests_is_remembered_for_a_while(void **state)
{
	struct pace pace = pace_new();

	drift(&pace, 100, 5);
	assert_int_equal(pace_after_failure(&pace, true, 0), 2 * SECOND);
	assert_true(drift(&pace, 100, 10) > 3 * SECOND / 2);
	assert_int_equal(drift(&pace, 100, 100), SECOND);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(interval_follows_the_rate_of_change_within_its_limits),
		cmocka_unit_test(one_stray_move_changes_little_and_a_real_change_is_followed),
		cmocka_unit_test(failures_back_off_and_retry_after_outranks_the_limit),
		cmocka_unit_test(too_many_requests_is_remembered_for_a_while),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
