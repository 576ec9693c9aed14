/* A window, driven over a simulated path on virtual time. */
#include "net/io/window.h"
#include "tests/support/testing.h"

#define TICK MILLISECOND

enum { MOST_ROUND_TRIP_TICKS = 2048, KBIT = 1000 / 8, PACKET = 256 };

/* One queue that empties at `rate`, and acknowledgements that come a round trip later. */
struct path {
	struct window window;
	struct path_state state;
	double rate; /* in bytes a second, like `offered` */
	double offered;
	nanos pace;
	bool is_reader_full;
	double carried;
	uint64_t coming_back[MOST_ROUND_TRIP_TICKS];
};

struct outcome {
	nanos longest_queue;
	double use; /* of the rate, from 0 to 1 */
};

static struct path *path_new(double kbit, nanos round_trip, double offered_kbit)
{
	struct path *path = g_new(struct path, 1);

	*path = (struct path){.state = {.time = SECOND, .shortest_round_trip = round_trip},
	                      .rate = kbit * KBIT,
	                      .offered = offered_kbit * KBIT};
	return path;
}

/* Only whole packets are acknowledged, until the queue is empty. */
static void carry(struct path *path)
{
	struct path_state *state = &path->state;
	nanos tick = state->time / TICK;

	path->carried = MIN(path->carried + path->rate * TICK / SECOND, state->written);
	uint64_t carried = (uint64_t)path->carried;

	path->coming_back[(tick + state->shortest_round_trip / TICK) % MOST_ROUND_TRIP_TICKS] =
		carried == state->written ? carried : carried - carried % PACKET;
	state->acknowledged =
		MAX(state->acknowledged, path->coming_back[tick % MOST_ROUND_TRIP_TICKS]);
	state->reader_stalls += path->is_reader_full;
}

/* What the window does not let through is replaced by newer values. */
static void offer(struct path *path)
{
	nanos interval = MAX(path->pace, WINDOW_UPDATE_INTERVAL);
	size_t count = (size_t)(path->offered * (double)interval / SECOND);

	if (path->state.time % WINDOW_UPDATE_INTERVAL == 0)
		window_update(&path->window, &path->state, path->pace);
	if (path->state.time % interval != 0)
		return;
	if (window_is_binding(&path->window))
		count = MIN(count, window_room(&path->window));
	path->state.written += count;
}

static struct outcome run_for(struct path *path, nanos duration)
{
	double start = path->carried, longest = 0;

	for (nanos end = path->state.time + duration; path->state.time < end;) {
		path->state.time += TICK;
		carry(path);
		offer(path);
		longest = MAX(longest, path->state.written - path->carried);
	}
	if (path->rate == 0)
		return (struct outcome){NEVER, 0};
	return (struct outcome){nanos_from_seconds(longest / path->rate),
	                        (path->carried - start) / path->rate / nanos_to_seconds(duration)};
}

/* The slowest paths hold only a few packets, so one more or less shows in both figures. */
static void assert_full_with_a_short_queue(struct path *path)
{
	struct outcome outcome = run_for(path, 20 * SECOND);
	nanos most = 150 * MILLISECOND + path->state.shortest_round_trip / 2 + 2 * path->pace +
	             nanos_from_seconds(2 * PACKET / path->rate);

	assert_in_range(outcome.longest_queue, 0, most);
	assert_in_range(100 * outcome.use, path->rate < 64 * KBIT ? 70 : 95, 100);
}

static void an_overloaded_path_is_kept_full_with_a_short_queue(void **state)
{
	static const int rates[] = {16, 64, 500, 10000}, round_trips[] = {0, 30, 200, 1200};

	for (size_t i = 0; i < G_N_ELEMENTS(rates); i++)
		for (size_t j = 0; j < G_N_ELEMENTS(round_trips); j++) {
			g_autofree struct path *path =
				path_new(rates[i], round_trips[j] * MILLISECOND, 3 * rates[i]);

			run_for(path, SECOND + 8 * path->state.shortest_round_trip);
			assert_full_with_a_short_queue(path);
		}
}

static void the_window_follows_a_rate_that_falls_and_recovers(void **state)
{
	g_autofree struct path *path = path_new(1000, 100 * MILLISECOND, 2000);

	run_for(path, 2 * SECOND);
	path->rate = 64 * KBIT;
	run_for(path, 5 * SECOND);
	assert_full_with_a_short_queue(path);
	path->rate = 1000 * KBIT;
	run_for(path, 3 * SECOND);
	assert_full_with_a_short_queue(path);
}

static void a_paced_window_lasts_until_the_next_write(void **state)
{
	g_autofree struct path *path = path_new(256, 50 * MILLISECOND, 1000);

	path->pace = 500 * MILLISECOND;
	run_for(path, 10 * SECOND);
	assert_full_with_a_short_queue(path);
}

static void a_path_that_carries_everything_is_never_held_back(void **state)
{
	g_autofree struct path *path = path_new(10000, 300 * MILLISECOND, 8000);

	run_for(path, 10 * SECOND);
	assert_int_equal(path->state.written, 10 * path->offered);
	assert_false(window_is_binding(&path->window));
}

static void a_fast_path_that_stops_for_a_moment_is_trusted_again_at_once(void **state)
{
	g_autofree struct path *path = path_new(100000, 0, 1000);

	run_for(path, SECOND);
	path->rate = 0;
	run_for(path, SECOND);
	assert_int_equal(window_room(&path->window), 0);
	assert_true(window_is_binding(&path->window));
	path->rate = 100000 * KBIT;
	run_for(path, WINDOW_UPDATE_INTERVAL);
	assert_false(window_is_binding(&path->window));
}

static void a_slow_reader_is_not_taken_for_a_thin_path(void **state)
{
	g_autofree struct path *path = path_new(64, 0, 1000);

	path->is_reader_full = true;
	run_for(path, 5 * SECOND);
	assert_false(window_is_binding(&path->window));
}

static void a_thin_path_is_remembered_through_a_lull_but_not_for_ever(void **state)
{
	g_autofree struct path *path = path_new(64, 0, 200);

	run_for(path, 2 * SECOND);
	path->offered = 0;
	run_for(path, 50 * SECOND);
	assert_true(window_is_thin(&path->window));
	assert_false(window_is_settled(&path->window));
	run_for(path, 20 * SECOND);
	assert_true(window_is_settled(&path->window));
}

static void a_busy_path_is_emptied_before_the_kernel_forgets_its_round_trip(void **state)
{
	g_autofree struct path *path = path_new(256, 100 * MILLISECOND, 1000);

	run_for(path, 10 * SECOND);
	while (path->state.acknowledged < path->state.written) {
		assert_in_range(path->state.time, 0, 300 * SECOND);
		run_for(path, TICK);
	}
	run_for(path, 2 * SECOND);
	assert_full_with_a_short_queue(path);
}

static void trust_is_twice_the_best_delivery_and_lasts_a_minute(void **state)
{
	g_autofree struct path *path = path_new(100000, 0, 8000);

	run_for(path, SECOND);
	path->offered = 0;
	run_for(path, 50 * SECOND);
	/* The path took a megabyte a second, and its target is 70 ms. */
	assert_in_range(window_room(&path->window), 135000, 145000);
	run_for(path, 20 * SECOND);
	assert_int_equal(window_room(&path->window), WINDOW_FIRST_SIZE);
}

static void a_path_that_turns_thin_loses_its_trust(void **state)
{
	g_autofree struct path *path = path_new(100000, 0, 1000);

	run_for(path, SECOND);
	assert_true(proof_trust(&path->window.proof, path->state.time) > WINDOW_FIRST_SIZE);
	path->rate = 64 * KBIT;
	run_for(path, SECOND);
	assert_int_equal(proof_trust(&path->window.proof, path->state.time), WINDOW_FIRST_SIZE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_overloaded_path_is_kept_full_with_a_short_queue),
		cmocka_unit_test(the_window_follows_a_rate_that_falls_and_recovers),
		cmocka_unit_test(a_paced_window_lasts_until_the_next_write),
		cmocka_unit_test(a_path_that_carries_everything_is_never_held_back),
		cmocka_unit_test(a_fast_path_that_stops_for_a_moment_is_trusted_again_at_once),
		cmocka_unit_test(a_slow_reader_is_not_taken_for_a_thin_path),
		cmocka_unit_test(a_thin_path_is_remembered_through_a_lull_but_not_for_ever),
		cmocka_unit_test(a_busy_path_is_emptied_before_the_kernel_forgets_its_round_trip),
		cmocka_unit_test(trust_is_twice_the_best_delivery_and_lasts_a_minute),
		cmocka_unit_test(a_path_that_turns_thin_loses_its_trust),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
