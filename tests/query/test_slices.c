/* However small the budget, the results are the same, and no turn spends much more than it. */
#include "tests/query/host.h"
#include "tests/support/testing.h"

enum { BUDGET = 200, MANY = 3000 };

static void publish_numbered(struct host *host, const char *prefix, int count, const char *value)
{
	for (int i = 0; i < count; i++) {
		g_autofree char *name = g_strdup_printf("%s%d", prefix, i);

		host_observe(host, name, value);
	}
}

/* Each expression has its number between the two texts. */
static void watch_numbered(struct host *host, const char *before, const char *after, int count)
{
	for (int i = 0; i < count; i++) {
		g_autofree char *text = g_strdup_printf("%s%d%s", before, i, after);

		host_watch(host, text);
		host_settle(host);
	}
}

static void start_counting(struct host *host)
{
	host_settle(host);
	host->work.most_spent = 0;
}

/* A turn has a budget of its own, and one for its jobs. The last step may overrun either. */
static void assert_sliced(struct host *host, int64_t overrun)
{
	int turns = 1;

	while (host_turn(host))
		turns++;
	assert_in_range(turns, 5, 100000);
	assert_in_range(host->work.most_spent, BUDGET, 2 * BUDGET + overrun);
}

static void assert_all_gave(const struct host *host, const char *results)
{
	for (guint i = 0; i < host->watches->len; i++)
		assert_string_equal(((struct watch *)host->watches->pdata[i])->results->str,
		                    results);
}

static void a_narrow_pattern_passes_over_the_other_names(void **state)
{
	g_autoptr(host_type) host = host_new_with_budget(BUDGET);

	publish_numbered(host, "site/6/", MANY, "1");
	publish_numbered(host, "site/7/", 3, "1");
	publish_numbered(host, "site/70/", MANY, "1");
	start_counting(host);
	assert_string_equal(host_watch(host, "=sum(\"site/7/*\")")->results->str, "3");
}

static void nothing_shows_until_every_pattern_is_gathered(void **state)
{
	g_autoptr(host_type) host = host_new_with_budget(BUDGET);

	publish_numbered(host, "a", MANY, "2");
	start_counting(host);
	struct watch *total = host_watch(host, "=sum(\"*\")+max(\"*9\")");
	struct watch *samples = host_watch(host, "=count(sum(\"*\"),1h)");

	host_publish(host, "a0 3 a999 4 0 10 z 20");
	host_delete(host, "a1");
	host_delete(host, "a998");
	assert_sliced(host, 150);
	assert_string_equal(total->results->str, "6033");
	assert_string_equal(samples->results->str, "0");
}

static void a_narrow_pattern_does_not_wait_for_a_wide_one(void **state)
{
	g_autoptr(host_type) host = host_new_with_budget(BUDGET);

	publish_numbered(host, "a", MANY, "2");
	struct watch *wide = host_watch(host, "=sum(\"*\")");
	struct watch *narrow = host_watch(host, "=sum(\"a299*\")");

	for (int i = 0; i < 3; i++)
		host_turn(host);
	assert_string_equal(narrow->results->str, "22");
	assert_string_equal(wide->results->str, "");
	queries_remove(host->queries, wide->query);
	host_settle(host);
	assert_string_equal(wide->results->str, "");
}

static void one_update_flips_many_alerts_in_slices(void **state)
{
	g_autoptr(host_type) host = host_new_with_budget(BUDGET);

	watch_numbered(host, "=A>", "", MANY);
	start_counting(host);
	host_publish(host, "A -1 A 1e6 A -1 A nan");
	assert_true(queries_are_behind(host->queries));
	assert_sliced(host, 20);
	assert_all_gave(host, "NaN 0 1 0 NaN");
}

static void one_update_feeds_many_expressions_in_slices(void **state)
{
	g_autoptr(host_type) host = host_new_with_budget(BUDGET);

	watch_numbered(host, "=(A>0)+0*(A+", ")", MANY);
	start_counting(host);
	host_publish(host, "A 5 A -5");
	assert_sliced(host, 20);
	assert_all_gave(host, "NaN 1 0");
}

static void many_windows_fall_due_in_slices(void **state)
{
	g_autoptr(host_type) host = host_new_with_budget(BUDGET);

	watch_numbered(host, "=count(A+", ",1s)", MANY);
	host_publish(host, "A 1");
	start_counting(host);
	host_wait(host, SECOND);
	assert_sliced(host, 20);
	assert_all_gave(host, "0 1 0");
}

static void a_batch_under_many_aggregates_is_one_instant(void **state)
{
	enum { AGGREGATES = 20 };
	g_autoptr(host_type) host = host_new_with_budget(BUDGET);

	publish_numbered(host, "a", 100, "1");
	for (int i = 0; i < AGGREGATES; i++) {
		g_autofree char *stars = g_strnfill(i + 1, '*');
		g_autofree char *text = g_strdup_printf("=sum(\"a%s\")", stars);

		host_watch(host, text);
	}
	start_counting(host);
	queries_begin_instant(host->queries);
	publish_numbered(host, "a", 150, "2");
	queries_end_instant(host->queries);
	assert_sliced(host, 150 + 2 * 3 * AGGREGATES);
	assert_all_gave(host, "100 300");
}

static void many_expressions_are_removed_in_slices(void **state)
{
	g_autoptr(host_type) host = host_new_with_budget(BUDGET);

	watch_numbered(host, "=A+B*", "", MANY / 30);
	start_counting(host);
	for (guint i = 0; i < host->watches->len; i++)
		queries_remove(host->queries, ((struct watch *)host->watches->pdata[i])->query);
	host_publish(host, "A 1 B 1");
	assert_sliced(host, 200);
	assert_all_gave(host, "NaN");
	assert_int_equal(host->followed, 0);
}

static void an_expression_that_comes_meanwhile_sees_no_half_of_an_instant(void **state)
{
	g_autoptr(host_type) host = host_new_with_budget(BUDGET);

	host_publish(host, "A 1 B 1");
	watch_numbered(host, "=A+", "", MANY);
	queries_begin_instant(host->queries);
	host_publish(host, "A 2 B 2");
	queries_end_instant(host->queries);
	struct watch *difference = host_watch(host, "=A*1-B");
	struct watch *mistake = host_watch(host, "=quality(A)");

	host_settle(host);
	assert_string_equal(difference->results->str, "0");
	assert_string_equal(mistake->results->str, "NaN");
}

static void change_at_random(struct host *host, guint32 seed)
{
	static const char *const values[] = {"0", "1", "2.50", "-3", "7", "1e30", "nan"};
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	bool is_instant = g_rand_boolean(random);

	host->now += g_rand_int_range(random, 0, 3) * SECOND;
	if (is_instant)
		queries_begin_instant(host->queries);
	for (int count = g_rand_int_range(random, 1, 5); count > 0; count--) {
		const char name[] = {(char)g_rand_int_range(random, 'A', 'F'), '\0'};
		int choice = g_rand_int_range(random, 0, 5 * G_N_ELEMENTS(values));

		if (choice == 0)
			host_delete(host, name);
		else
			host_observe(host, name,
			             values[choice == 1 ? 6 : choice % (G_N_ELEMENTS(values) - 1)]);
	}
	if (is_instant)
		queries_end_instant(host->queries);
}

static void every_result_is_as_it_would_be_without_slices(void **state)
{
	static const char *const expressions[] = {
		"=A+B*C",
		"=A>1",
		"=A<=2.5",
		"=A==7",
		"=(A>1)+(B!=0)",
		"=D>0",
		"=D>5",
		"=sum(\"*\")",
		"=max(\"[A-C]\")-min(\"?\")",
		"=count(\"*\")",
		"=avg(sum(\"*\"),5s)",
		"=sum(change(B),last 3)",
		"=max(A,B,C)>2",
		"=wavg(A,B,every 4s)",
	};

	for (int budget = 1; budget < 60; budget += 3) {
		g_autoptr(host_type) whole = host_new();
		g_autoptr(host_type) sliced = host_new_with_budget(budget);

		whole->allows_repeats = sliced->allows_repeats = true;
		for (size_t i = 0; i < G_N_ELEMENTS(expressions); i++) {
			host_watch(whole, expressions[i]);
			host_watch(sliced, expressions[i]);
			host_settle(sliced);
		}
		for (int step = 0; step < 300; step++) {
			change_at_random(whole, budget * 1000 + step);
			change_at_random(sliced, budget * 1000 + step);
			for (int turns = step % 7; turns > 0; turns--)
				host_turn(sliced);
		}
		host_settle(sliced);
		for (size_t i = 0; i < G_N_ELEMENTS(expressions); i++)
			assert_string_equal(
				((struct watch *)sliced->watches->pdata[i])->results->str,
				((struct watch *)whole->watches->pdata[i])->results->str);
	}
}

static void a_total_is_whole_whatever_changes_while_it_is_gathered(void **state)
{
	enum { ITEMS = 300 };
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autoptr(host_type) host = host_new_with_budget(20);
	int values[ITEMS] = {0};
	int total = 0, checks = 0;
	struct watch *sum = host_watch(host, "=sum(\"*\")");

	for (int step = 0; step < 20000; step++) {
		int item = g_rand_int_range(random, 0, ITEMS);
		int value = g_rand_int_range(random, step == 0, 4);
		g_autofree char *name = g_strdup_printf("%d", item);
		g_autofree char *text = g_strdup_printf("%d", value);

		value ? host_observe(host, name, text) : host_delete(host, name);
		total += value - values[item];
		values[item] = value;
		host_turn(host);
		if (sum->results->len == 0 || queries_are_behind(host->queries))
			continue;
		assert_int_equal(sum->latest.amount / FIXED_ONE, total);
		checks++;
		queries_remove(host->queries, sum->query);
		host_settle(host);
		sum = host_watch(host, "=sum(\"*\")");
	}
	assert_in_range(checks, 100, 2000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_narrow_pattern_passes_over_the_other_names),
		cmocka_unit_test(nothing_shows_until_every_pattern_is_gathered),
		cmocka_unit_test(a_narrow_pattern_does_not_wait_for_a_wide_one),
		cmocka_unit_test(one_update_flips_many_alerts_in_slices),
		cmocka_unit_test(one_update_feeds_many_expressions_in_slices),
		cmocka_unit_test(many_windows_fall_due_in_slices),
		cmocka_unit_test(a_batch_under_many_aggregates_is_one_instant),
		cmocka_unit_test(many_expressions_are_removed_in_slices),
		cmocka_unit_test(an_expression_that_comes_meanwhile_sees_no_half_of_an_instant),
		cmocka_unit_test(every_result_is_as_it_would_be_without_slices),
		cmocka_unit_test(a_total_is_whole_whatever_changes_while_it_is_gathered),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
