/* Windows and other histories across a clean stop and a crash. */
#include "query/history.h"
#include "tests/query/host.h"
#include "tests/support/testing.h"

enum ending { CLEAN_STOP, CRASH };

static struct watch *define(struct host *host, const char *name, const char *expression)
{
	struct watch *watch = host_try(host, name, span_of(expression), NULL);

	assert_non_null(watch);
	return watch;
}

static struct host *host_at(nanos now)
{
	struct host *host = host_new();

	host->now = now;
	return host;
}

static void hand_over(const struct host *from, enum ending ending, struct host *to)
{
	g_autoptr(GPtrArray) keys = history_keys(from->queries);

	for (guint i = 0; i < keys->len; i++) {
		g_autofree char *saved = history_save(from->queries, keys->pdata[i]);

		history_resume(to->queries, keys->pdata[i], ending == CRASH ? NULL : saved);
	}
	queries_advance(to->queries, to->now);
}

/* Replaces the host with one that starts at the same time, and returns its one definition. */
static struct watch *restart(struct host **host, enum ending ending, const char *expression)
{
	g_autoptr(host_type) old = *host;
	struct watch *watch = define(*host = host_at(old->now), "result", expression);

	hand_over(old, ending, *host);
	return watch;
}

static struct watch *start_after_crash(struct host **host, nanos now, const char *expression)
{
	define(*host = host_at(now), "result", expression);
	return restart(host, CRASH, expression);
}

static const char *const expressions[] = {
	"=sum(A,10s)",           "=avg(A,last 5)",
	"=min(A,10s)",           "=max(A,every 7s)",
	"=count(A,every 3)",     "=wavg(A,B,10s)",
	"=sum(change(A),10s)",   "=max(avg(A,3s),10s)",
	"=sum(A*B,every 4s)",    "=sum(A,5s)-sum(B,5s)",
	"=wavg(A,B*B,every 20)", "=min(B,last 4)",
	"=twavg(A,5s)",          "=twmin(A,3s)",
	"=twavg(A,every 4s)",    "=twmax(twavg(A,2s),every 3s)",
	"=hysteresis(A,-1,1)",
};

static void publish_to_both(struct host *a, struct host *b, GRand *random)
{
	static const char *const values[] = {
		"1.5",    "-2",    "0",
		"1e-300", "7e120", "0.1234567890123456789012345678901234567890123"};
	g_autofree char *observations =
		g_strdup_printf("A %s B %s", values[g_rand_int(random) % G_N_ELEMENTS(values)],
	                        values[g_rand_int(random) % G_N_ELEMENTS(values)]);
	nanos pause = g_rand_int_range(random, 0, 2000) * MILLISECOND;

	host_wait(a, pause);
	host_wait(b, pause);
	host_publish(a, observations);
	host_publish(b, observations);
}

/* The items' values come back without being observed, as they do from a store. */
static void copy_value(const struct host *from, struct host *to, const char *item)
{
	host_restore(to, item, host_value(from, item));
}

static void after_a_clean_stop_a_window_is_as_if_there_had_been_none(void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (size_t i = 0; i < G_N_ELEMENTS(expressions); i++) {
		g_autoptr(host_type) steady = host_new();
		g_autoptr(host_type) restarted = host_new();
		struct watch *expected = define(steady, "result", expressions[i]);

		define(restarted, "result", expressions[i]);
		for (int step = 0; step < 100; step++) {
			publish_to_both(steady, restarted, random);
			struct watch *watch = restart(&restarted, CLEAN_STOP, expressions[i]);

			copy_value(steady, restarted, "A");
			copy_value(steady, restarted, "B");
			assert_string_equal(watch->latest.text, expected->latest.text);
		}
	}
}

static void after_a_crash_a_window_is_nan_until_it_is_right(void **state)
{
	static const char *const aligned[] = {"=sum(A,10s)",          "=avg(A,last 5)",
	                                      "=max(A,every 7s)",     "=wavg(A,B,10s)",
	                                      "=sum(change(A),10s)",  "=count(sum(A,5s),10s)",
	                                      "=twavg(A,10s)",        "=twmax(A,every 7s)",
	                                      "=twmin(sum(A,5s),5s)", "=hysteresis(A,-1,1)"};
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (size_t i = 0; i < 20 * G_N_ELEMENTS(aligned); i++) {
		const char *expression = aligned[i % G_N_ELEMENTS(aligned)];
		g_autoptr(host_type) steady = host_new();
		g_autoptr(host_type) crashed = host_new();
		struct watch *expected = define(steady, "result", expression);

		define(crashed, "result", expression);
		for (int step = 0; step < 20; step++)
			publish_to_both(steady, crashed, random);
		struct watch *watch = restart(&crashed, CRASH, expression);

		copy_value(steady, crashed, "A");
		for (int step = 0; step < 40; step++) {
			if (value_is_number(&watch->latest))
				assert_string_equal(watch->latest.text, expected->latest.text);
			publish_to_both(steady, crashed, random);
		}
		assert_string_equal(watch->latest.text, expected->latest.text);
	}
}

static void a_lost_window_refills_in_its_own_length(void **state)
{
	g_autoptr(host_type) host = NULL;
	struct watch *sum = start_after_crash(&host, 100 * SECOND, "=sum(A,10s)");

	host_wait(host, 10 * SECOND - 1);
	host_publish(host, "A 5");
	assert_string_equal(sum->latest.text, "NaN");
	host_wait(host, 1);
	assert_string_equal(sum->latest.text, "5");
}

static void a_lost_tumbling_window_waits_for_a_whole_block(void **state)
{
	g_autoptr(host_type) host = NULL;
	struct watch *sum = start_after_crash(&host, 50 * SECOND, "=sum(A,every 1m)");

	host_publish(host, "A 1");
	host_wait(host, 70 * SECOND - 1);
	host_publish(host, "A 2");
	assert_string_equal(sum->latest.text, "NaN");
	host_wait(host, 1);
	assert_string_equal(sum->latest.text, "2");
}

static void a_clean_stop_does_not_make_a_lost_window_whole(void **state)
{
	g_autoptr(host_type) host = NULL;

	start_after_crash(&host, 0, "=sum(A,last 2)");
	host_publish(host, "A 1");
	struct watch *sum = restart(&host, CLEAN_STOP, "=sum(A,last 2)");

	assert_string_equal(sum->latest.text, "NaN");
	host_publish(host, "A 2");
	assert_string_equal(sum->latest.text, "3");
}

static const char *average_after_a_stop(struct host *after, const char *restored)
{
	g_autoptr(host_type) before = host_new();
	const struct watch *mean = define(after, "mean", "=twavg(A,1h)");

	define(before, "mean", "=twavg(A,1h)");
	host_publish(before, "A 10");
	host_wait(before, 10 * SECOND);
	host_restore(after, "A", restored);
	hand_over(before, CLEAN_STOP, after);
	host_publish(after, "A 20");
	host_wait(after, 10 * SECOND);
	return mean->latest.text;
}

static void the_time_of_a_stop_counts_only_for_a_value_that_comes_back(void **state)
{
	g_autoptr(host_type) kept = host_at(30 * SECOND);
	g_autoptr(host_type) lapsed = host_at(30 * SECOND);

	assert_string_equal(average_after_a_stop(kept, "10"), "12.5");
	assert_string_equal(average_after_a_stop(lapsed, "nan"), "15");
}

static void a_history_belongs_to_what_is_computed_and_not_to_its_name(void **state)
{
	g_autoptr(host_type) before = host_new();
	g_autoptr(host_type) after = host_new();

	define(before, "price", "=A*2");
	define(before, "doubled", "=sum(price,1m)");
	define(before, "plain", "=sum(A,1m)");
	host_publish(before, "A 5");
	define(after, "price", "=A*3");
	struct watch *changed = define(after, "doubled", "=sum(price,1m)");
	struct watch *renamed = define(after, "renamed", "=sum(A, 60s)");

	host_restore(after, "A", "5");
	hand_over(before, CLEAN_STOP, after);
	assert_string_equal(changed->latest.text, "0");
	assert_string_equal(renamed->latest.text, "5");
}

static void a_history_that_cannot_be_used_is_lost(void **state)
{
	static const char *const texts[] = {"",
	                                    "0",
	                                    "0 0 5",
	                                    "0 0 5 1e0 ",
	                                    "0 0 5 -e0 1e0 ",
	                                    "0 0 5 1e99999 1e0 ",
	                                    "0 0 5 1e0 1e0 5 1e0 1e0 ",
	                                    "1 0 " /* saved at a time that is still to come */};

	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
		g_autoptr(host_type) host = host_new();
		struct watch *count = define(host, "result", "=count(A,1m)");
		g_autoptr(GPtrArray) keys = history_keys(host->queries);

		history_resume(host->queries, keys->pdata[0], texts[i]);
		queries_advance(host->queries, host->now);
		assert_string_equal(count->results->str, "0 NaN");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(after_a_clean_stop_a_window_is_as_if_there_had_been_none),
		cmocka_unit_test(after_a_crash_a_window_is_nan_until_it_is_right),
		cmocka_unit_test(a_lost_window_refills_in_its_own_length),
		cmocka_unit_test(a_lost_tumbling_window_waits_for_a_whole_block),
		cmocka_unit_test(a_clean_stop_does_not_make_a_lost_window_whole),
		cmocka_unit_test(the_time_of_a_stop_counts_only_for_a_value_that_comes_back),
		cmocka_unit_test(a_history_belongs_to_what_is_computed_and_not_to_its_name),
		cmocka_unit_test(a_history_that_cannot_be_used_is_lost),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
