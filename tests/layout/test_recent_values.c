/* What the layout keeps of an item's values. */
#include "layout/recent_values.h"
#include "tests/support/testing.h"

enum { LIMIT = 64, CHANGES = 100000 };

/* The item counts up. Returns how many of its values were kept. */
static unsigned play(nanos interval)
{
	struct recent_values recent = {0};
	unsigned taken = 0;
	nanos now = SECOND;

	for (int value = 0; value < CHANGES; value++, now += interval) {
		recent_values_count(&recent, now);
		if (recent_values_want_more(&recent, now)) {
			recent_values_add(&recent, value, now, LIMIT);
			taken++;
			continue;
		}
		double latest = recent.values[recent.count - 1];

		assert_true(recent.count >= LIMIT / 2);
		assert_true(latest - recent.values[0] == recent.count - 1);
		assert_true((value - latest) * interval <= 100 * MILLISECOND);
	}
	assert_true(recent.changes == CHANGES - 1);
	recent_values_clear(&recent);
	return taken;
}

static void every_value_of_a_thousand_a_second_is_taken(void **state)
{
	assert_int_equal(play(MILLISECOND), CHANGES);
}

static void a_very_fast_item_leaves_a_recent_run_without_a_gap(void **state)
{
	assert_in_range(play(20 * MICROSECOND), LIMIT, CHANGES / 20);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_value_of_a_thousand_a_second_is_taken),
		cmocka_unit_test(a_very_fast_item_leaves_a_recent_run_without_a_gap),
	};

	return cmocka_run_group_tests_name("recent values", tests, NULL, NULL);
}
