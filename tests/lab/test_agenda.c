/* The simulator's queue of events. */
#include "lab/sim/agenda.h"
#include "tests/support/testing.h"

enum { EVENTS = 200, CHANGES = 2000 };

static void events_come_in_order_of_time_and_then_of_setting(void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct agenda_event events[EVENTS] = {0};
	nanos times[EVENTS];
	int set_at[EVENTS] = {0}, last = -1;
	struct agenda agenda = {0};

	for (int i = 0; i < EVENTS; i++)
		times[i] = NEVER;
	for (int change = 0; change < CHANGES; change++) {
		int i = g_rand_int_range(random, 0, EVENTS);
		nanos time = change % 5 ? g_rand_int_range(random, 0, 30) : NEVER;

		if (time != times[i])
			set_at[i] = change;
		times[i] = time;
		agenda_set(&agenda, &events[i], time);
	}
	for (nanos time, last_time = -1; (time = agenda_next_time(&agenda)) != NEVER;
	     last_time = time) {
		int i = (int)(agenda_take(&agenda) - events);

		assert_int_equal(time, times[i]);
		assert_true(time > last_time || (time == last_time && set_at[i] > set_at[last]));
		times[i] = NEVER;
		last = i;
	}
	for (int i = 0; i < EVENTS; i++)
		assert_int_equal(times[i], NEVER);
	agenda_clear(&agenda);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(events_come_in_order_of_time_and_then_of_setting),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
