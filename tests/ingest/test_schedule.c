#include "ingest/schedule.h"
#include "tests/support/testing.h"

static struct schedule schedule_new(void)
{
	return (struct schedule){.shortest = SECOND, .longest = 60 * SECOND};
}

/* Returns the last interval. */
static nanos drift(struct schedule *schedule, double tolerances_per_second, int requests)
{
	nanos interval = MAX(schedule->interval, SECOND);

	while (requests-- > 0)
		interval = schedule_after_answer(
			schedule, tolerances_per_second * nanos_to_seconds(interval), interval);
	return interval;
}

static void interval_follows_the_rate_of_change_within_its_limits(void **state)
{
	struct schedule schedule = schedule_new();

	assert_int_equal(drift(&schedule, 0, 1), SECOND);
	assert_int_equal(drift(&schedule, 0, 20), 60 * SECOND);
	assert_in_range(drift(&schedule, 0.04, 300), 9 * SECOND, 11 * SECOND);
	assert_int_equal(drift(&schedule, 100, 5), SECOND);
	assert_int_equal(drift(&schedule, 0, 100), 60 * SECOND);
}

static void one_stray_move_changes_little_and_a_real_change_is_followed(void **state)
{
	struct schedule schedule = schedule_new();
	nanos steady = drift(&schedule, 0.04, 300);

	assert_true(schedule_after_answer(&schedule, 1.2, steady) > steady * 2 / 3);
	assert_int_equal(drift(&schedule, 100, 4), SECOND);
	drift(&schedule, 100, 300);
	assert_true(drift(&schedule, 0, 50) > 10 * SECOND);
}

static void failures_back_off_and_retry_after_outranks_the_limit(void **state)
{
	struct schedule schedule = schedule_new();

	for (int i = 0; i < 100; i++)
		assert_int_equal(schedule_after_failure(&schedule, false, 0),
		                 i < 6 ? SECOND << i : 60 * SECOND);
	assert_int_equal(schedule_after_failure(&schedule, false, 600 * SECOND), 600 * SECOND);
	assert_int_equal(drift(&schedule, 100, 1), SECOND);
}

static void too_many_requests_is_remembered_for_a_while(void **state)
{
	struct schedule schedule = schedule_new();

	drift(&schedule, 100, 5);
	assert_int_equal(schedule_after_failure(&schedule, true, 0), 2 * SECOND);
	assert_true(drift(&schedule, 100, 10) > 3 * SECOND / 2);
	assert_int_equal(drift(&schedule, 100, 100), SECOND);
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
