/* What the layout keeps of an item's values. */
#include "layout/history.h"
#include "tests/support/testing.h"

enum { LIMIT = 64, CHANGES = 100000 };

/* The item counts up. Returns how many of its values the history took. */
static unsigned play(nanos interval)
{
	struct history history = {0};
	unsigned taken = 0;
	nanos now = SECOND;

	for (int value = 0; value < CHANGES; value++, now += interval) {
		history_count(&history, now);
		if (history_wants_value(&history, now)) {
			history_add(&history, value, now, LIMIT);
			taken++;
			continue;
		}
		double latest = history.values[history.count - 1];

		assert_true(history.count >= LIMIT / 2);
		assert_true(latest - history.values[0] == history.count - 1);
		assert_true((value - latest) * interval <= 100 * MILLISECOND);
	}
	assert_true(history.changes == CHANGES - 1);
	history_clear(&history);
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

	return cmocka_run_group_tests_name("layout history", tests, NULL, NULL);
}
