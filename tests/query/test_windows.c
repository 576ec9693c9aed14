/* Sliding and tumbling windows of samples. */
#include "query/samples.h"
#include "tests/query/host.h"
#include "tests/support/testing.h"

static void a_window_counts_repeats_and_empties_by_itself(void **state)
{
	g_autoptr(host_type) host = host_new();
	struct watch *sum = host_watch(host, "=sum(A,10s)");
	struct watch *count = host_watch(host, "=count(A,10s)");
	struct watch *max = host_watch(host, "=max(A,10s)");

	host_publish(host, "A 5 A 5");
	host_wait(host, 4 * SECOND);
	host_publish(host, "A 2");
	host_wait(host, 6 * SECOND - 1);
	assert_string_equal(sum->latest.text, "12");
	host_wait(host, 1);
	assert_string_equal(sum->latest.text, "2");
	host_wait(host, 60 * SECOND);
	assert_string_equal(sum->results->str, "0 5 10 12 2 0");
	assert_string_equal(count->results->str, "0 1 2 3 1 0");
	assert_string_equal(max->results->str, "NaN 5 2");
}

static void a_young_window_holds_only_what_came_after_it(void **state)
{
	g_autoptr(host_type) host = host_new();

	host_publish(host, "A 100");
	struct watch *average = host_watch(host, "=avg(A,last 3)");

	host_publish(host, "A 1 A 2 A 6 A 10");
	assert_string_equal(average->results->str, "100 1 1.5 3 6");
}

static void a_tumbling_window_shows_the_last_whole_block(void **state)
{
	g_autoptr(host_type) host = host_new();

	host_wait(host, 50 * SECOND);
	struct watch *by_time = host_watch(host, "=sum(A,every 1m)");
	struct watch *by_count = host_watch(host, "=min(A,every 2)");

	host_publish(host, "A 1 A 2");
	assert_true(queries_deadline(host->queries) == 60 * SECOND);
	host_wait(host, 10 * SECOND);
	host_publish(host, "A 8 A 4 A 3");
	host_wait(host, 600 * SECOND);
	assert_string_equal(by_time->results->str, "0 3 15 0");
	assert_string_equal(by_count->results->str, "NaN 1 4");
}

static void each_volume_weighs_the_price_in_force(void **state)
{
	g_autoptr(host_type) host = host_new();
	struct watch *price = host_watch(host, "=wavg(A,A.volume,10m)");

	host_publish(host, "A 10 A.volume 100 A 20 A.volume 100 A 40 A.volume 200");
	assert_string_equal(price->results->str, "NaN 10 15 27.5");
}

static void a_running_volume_is_taken_by_its_changes(void **state)
{
	g_autoptr(host_type) host = host_new();
	struct watch *change = host_watch(host, "=change(V)");
	struct watch *volume = host_watch(host, "=sum(change(V),10m)");
	struct watch *price = host_watch(host, "=wavg(A,change(V),10m)");

	host_publish(host, "A 10 V 5000 V 5100 A 20 V 5200 V 5200 V nan A 40 V 5400");
	assert_string_equal(change->results->str, "NaN 0 100 0 NaN 200");
	assert_string_equal(volume->results->str, "0 100 200 NaN 400");
	assert_string_equal(price->results->str, "NaN 10 15 NaN 27.5");
}

static void a_window_is_nan_while_its_input_is(void **state)
{
	g_autoptr(host_type) host = host_new();
	struct watch *average = host_watch(host, "=avg(A,1m)");

	host_publish(host, "A 2 A nan A 4");
	host_expire(host, "A");
	host_publish(host, "A 9");
	assert_string_equal(average->results->str, "NaN 2 NaN 3 NaN 5");
}

static void a_late_clock_skips_results_but_no_inputs(void **state)
{
	g_autoptr(host_type) host = host_new();
	struct watch *sum = host_watch(host, "=sum(A,3s)");

	for (int i = 0; i < 3; i++, host->now += SECOND)
		host_publish(host, "A 1");
	host->now += SECOND;
	host_publish(host, "A 10");
	assert_string_equal(sum->results->str, "0 1 2 3 11");
}

static void a_clock_that_steps_back_loses_nothing(void **state)
{
	g_autoptr(host_type) host = host_new();
	struct watch *sum = host_watch(host, "=sum(A,3s)");

	host_publish(host, "A 1");
	host->now -= 10 * SECOND;
	host_publish(host, "A 2");
	host_wait(host, 13 * SECOND);
	assert_string_equal(sum->results->str, "0 1 3 0");
}

static void a_window_without_room_vouches_for_nothing_until_it_is_whole(void **state)
{
	struct sample_room room = {.held = ALL_WINDOWS_MAX_SAMPLES - 4};
	struct samples *samples =
		samples_new(OPERATION_SUM, (struct window_size){.length = 10}, &room);
	const struct decimal one = {.word = 1};

	for (nanos now = 0; now < 4; now++) {
		assert_int_equal(samples_are_complete(samples), now < 3);
		samples_advance(samples, now);
		samples_add(samples, &one, NULL);
	}
	assert_int_equal(samples_deadline(samples), 12);
	samples_advance(samples, 12);
	assert_true(samples_are_complete(samples));
	assert_int_equal(decimal_compare(&samples_summary(samples)->amount, &one), 0);
	samples_free(samples);
	assert_int_equal(room.held, ALL_WINDOWS_MAX_SAMPLES - 4);
}

static void new_windows_cannot_take_the_room_of_one_that_has_filled(void **state)
{
	struct sample_room room = {0};
	const struct window_size size = {.length = 10};
	struct samples *old = samples_new(OPERATION_SUM, size, &room);
	struct samples *new = samples_new(OPERATION_SUM, size, &room);
	const struct decimal one = {.word = 1};

	for (nanos now = 0; now < 30; now++) {
		if (now == 15)
			room.held = ALL_WINDOWS_MAX_SAMPLES;
		samples_advance(old, now);
		samples_add(old, &one, NULL);
		assert_true(samples_are_complete(old));
	}
	samples_add(new, &one, NULL);
	assert_false(samples_are_complete(new));
	samples_free(old);
	samples_free(new);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_window_counts_repeats_and_empties_by_itself),
		cmocka_unit_test(a_young_window_holds_only_what_came_after_it),
		cmocka_unit_test(a_tumbling_window_shows_the_last_whole_block),
		cmocka_unit_test(each_volume_weighs_the_price_in_force),
		cmocka_unit_test(a_running_volume_is_taken_by_its_changes),
		cmocka_unit_test(a_window_is_nan_while_its_input_is),
		cmocka_unit_test(a_late_clock_skips_results_but_no_inputs),
		cmocka_unit_test(a_clock_that_steps_back_loses_nothing),
		cmocka_unit_test(new_windows_cannot_take_the_room_of_one_that_has_filled),
		cmocka_unit_test(a_window_without_room_vouches_for_nothing_until_it_is_whole),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
