/* Random expressions over random histories, against the naive evaluator. */
#include "tests/query/host.h"
#include "tests/query/naive.h"
#include "tests/support/testing.h"

enum { SEEDS = 150, EXPRESSIONS = 12 };

static void make_history(GRand *random, struct naive_event *history)
{
	static const char *const values[] = {"0",
	                                     "1",
	                                     "1.0",
	                                     "2",
	                                     "3",
	                                     "0.5",
	                                     "-1",
	                                     "1.25",
	                                     "-7.03",
	                                     "101.10",
	                                     "3e-4",
	                                     "2",
	                                     "3",
	                                     "1.5e-9",
	                                     "-18446744073709551615",
	                                     "0.999999999999999999",
	                                     "nan",
	                                     ""};
	unsigned published = 0;
	nanos time = 0;

	for (struct naive_event *event = history; event < history + NAIVE_STEPS; event++) {
		const char *value = values[g_rand_int_range(random, 0, G_N_ELEMENTS(values))];

		time += g_rand_int_range(random, 0, 4) * SECOND / 2;
		*event = (struct naive_event){.time = time,
		                              .item = g_rand_int_range(random, -1, NAIVE_ITEMS)};
		if (event == history)
			*event = (struct naive_event){.item = -1};
		if (event->item < 0)
			continue;
		g_strlcpy(event->value, *value || published >> event->item & 1 ? value : "1",
		          sizeof(event->value));
		published |= 1U << event->item;
	}
}

/* A punctual host wakes at each deadline. Another leaves the windows to catch up. */
static void play(struct host *host, const struct naive_event *event, bool is_punctual)
{
	const char item[] = {(char)('A' + event->item), '\0'};

	if (is_punctual)
		host_wait(host, event->time - host->now);
	host->now = event->time;
	if (event->item >= 0 && event->value[0])
		host_observe(host, item, event->value);
	else if (event->item >= 0)
		host_expire(host, item);
	if (!is_punctual)
		queries_advance(host->queries, host->now);
}

static struct watch *watch_naive(struct host *host, const struct naive *naive, bool is_respelled)
{
	g_autofree char *typed = g_strconcat("=", naive_text(naive), NULL);
	g_autofree char *canonical = expression_canonical(span_of(typed), NULL);

	return host_watch(host, is_respelled && canonical ? canonical : typed);
}

static void check_seed(unsigned seed)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	g_autoptr(host_type) host = host_new();
	struct naive_event history[NAIVE_STEPS];
	struct naive *naives[EXPRESSIONS];
	struct watch *watches[EXPRESSIONS];
	int watched = EXPRESSIONS;

	make_history(random, history);
	for (int i = 0; i < EXPRESSIONS; i++) {
		naives[i] = naive_new(random, 1 + i % 3);
		watches[i] = watch_naive(host, naives[i], i % 2);
	}
	for (int step = 0; step < NAIVE_STEPS; step++) {
		for (int i = 0; i < watched; i++)
			g_string_truncate(watches[i]->results, 0);
		play(host, &history[step], seed % 2);
		for (int i = 0; i < watched; i++)
			if (!naive_agrees(naives[i], history, step, watches[i]->latest.text) ||
			    (seed % 2 == 0 && strchr(watches[i]->results->str, ' ')))
				fail_msg("seed %u, step %d: %s gave %s after \"%s\"", seed, step,
				         naive_text(naives[i]), watches[i]->latest.text,
				         watches[i]->results->str);
		if (step >= NAIVE_STEPS - EXPRESSIONS)
			queries_remove(host->queries, watches[--watched]->query);
	}
	assert_int_equal(host->followed, 0);
	for (int i = 0; i < EXPRESSIONS; i++)
		naive_free(naives[i]);
}

static void each_event_gives_one_result_which_the_whole_history_bears_out(void **state)
{
	for (unsigned seed = 0; seed < SEEDS; seed++)
		check_seed(seed);
}

/* The queries get few turns, so changes pile up behind one that is half done. */
static void check_seed_in_slices(unsigned seed)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	g_autoptr(host_type) host = host_new_with_budget(1 + seed % 20);
	struct naive_event history[NAIVE_STEPS];
	struct naive *naives[EXPRESSIONS];
	struct watch *watches[EXPRESSIONS];
	unsigned lags = 0;

	make_history(random, history);
	for (int i = 0; i < EXPRESSIONS; i++) {
		naives[i] = naive_new(random, 1 + i % 3);
		watches[i] = watch_naive(host, naives[i], false);
	}
	host_settle(host);
	for (int step = 0; step < NAIVE_STEPS; step++) {
		play(host, &history[step], false);
		host_turn(host);
		lags += queries_are_behind(host->queries);
		bool catches_up = g_rand_int_range(random, 0, 3) == 0;

		if (catches_up) {
			host_settle(host);
			queries_advance(host->queries, host->now);
			host_settle(host);
		}
		for (int i = 0; i < EXPRESSIONS; i++)
			if (!naive_agrees(naives[i], history, step, watches[i]->latest.text) &&
			    catches_up)
				fail_msg("seed %u, step %d: %s gave %s", seed, step,
				         naive_text(naives[i]), watches[i]->latest.text);
	}
	assert_in_range(lags, 1, NAIVE_STEPS);
	for (int i = 0; i < EXPRESSIONS; i++)
		naive_free(naives[i]);
}

static void the_history_bears_out_results_that_come_in_tiny_slices(void **state)
{
	for (unsigned seed = 0; seed < SEEDS; seed++)
		check_seed_in_slices(seed);
}

/* `alone` follows each part by itself, which shows its value even while the tuple is NaN. */
static bool tuple_agrees(struct naive *const *parts, int count, const struct naive_event *history,
                         int step, struct watch *const *alone, const char *text)
{
	g_autoptr(GString) inside = g_string_new_len(text + 1, (gssize)strlen(text) - 2);
	g_auto(GStrv) texts = g_strsplit(inside->str, ",", 0);
	bool is_nan = g_str_equal(text, "NaN"), has_nan = false;
	bool agrees = is_nan || g_strv_length(texts) == (guint)count;

	for (int i = 0; agrees && i < count; i++) {
		const char *part = alone[i]->latest.text;
		struct value value;

		has_nan |= g_str_equal(part, "NaN");
		agrees = naive_agrees(parts[i], history, step, part) &&
		         (is_nan || (value_parse(&value, texts[i], strlen(texts[i]), NULL) &&
		                     value_same(&value, &alone[i]->latest)));
	}
	return agrees && is_nan == has_nan;
}

/* Returns in how many steps the tuple had numbers. */
static unsigned check_tuple(unsigned seed)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	g_autoptr(host_type) host = seed % 2 ? host_new() : host_new_with_budget(1 + seed % 20);
	g_autoptr(GString) text = g_string_new("=");
	struct naive_event history[NAIVE_STEPS];
	struct naive *parts[TUPLE_MAX_PARTS];
	struct watch *alone[TUPLE_MAX_PARTS];
	int count = 1 + (int)seed / 2 % TUPLE_MAX_PARTS;
	unsigned with_numbers = 0;

	make_history(random, history);
	for (int i = 0; i < count; i++) {
		parts[i] = naive_new(random, g_rand_int_range(random, 0, 3));
		alone[i] = watch_naive(host, parts[i], false);
		g_string_append_printf(text, "%c%s", i ? ',' : '[', naive_text(parts[i]));
	}
	struct watch *tuple = host_watch(host, g_string_append_c(text, ']')->str);

	host_settle(host);
	for (int step = 0; step < NAIVE_STEPS; step++) {
		g_string_truncate(tuple->results, 0);
		play(host, &history[step], false);
		host_settle(host);
		const char *result = value_text(&tuple->latest).bytes;

		if (!tuple_agrees(parts, count, history, step, alone, result) ||
		    strchr(tuple->results->str, ' '))
			fail_msg("seed %u, step %d: %s gave %s", seed, step, text->str, result);
		with_numbers += tuple->latest.kind == VALUE_TUPLE;
	}
	for (int i = 0; i < count; i++)
		naive_free(parts[i]);
	return with_numbers;
}

static void the_history_bears_out_every_part_of_a_tuple(void **state)
{
	unsigned with_numbers = 0;

	for (unsigned seed = 0; seed < SEEDS; seed++)
		with_numbers += check_tuple(seed);
	assert_true(with_numbers > SEEDS * NAIVE_STEPS / 4);
}

/* The naive evaluator bears out the argument, and the estimate is checked against that. */
static void an_estimate_of_any_expression_is_within_its_tolerance(void **state)
{
	static const char *const tolerances[] = {"0.5", "2", "1e-9", "30%"};

	for (unsigned seed = 0; seed < SEEDS; seed++) {
		g_autoptr(GRand) random = g_rand_new_with_seed(seed);
		g_autoptr(host_type) host = host_new();
		struct naive_event history[NAIVE_STEPS];
		struct naive *naive = naive_new(random, (int)(seed % 3));
		const char *tolerance = tolerances[seed % G_N_ELEMENTS(tolerances)];
		g_autofree char *text =
			g_strdup_printf("=estimate(%s, %s)", naive_text(naive), tolerance);
		const struct watch *argument = watch_naive(host, naive, false);
		const struct watch *estimate = host_watch(host, text);

		make_history(random, history);
		for (int step = 0; step < NAIVE_STEPS; step++) {
			play(host, &history[step], true);
			if (!naive_agrees(naive, history, step, argument->latest.text) ||
			    !naive_is_near(estimate->latest.text, argument->latest.text, tolerance))
				fail_msg("seed %u, step %d: %s gave %s for %s", seed, step, text,
				         estimate->latest.text, argument->latest.text);
		}
		naive_free(naive);
	}
}

static void alerts_stay_right_as_others_come_and_go(void **state)
{
	enum { ALERTS = 40, RANGE = 12 };
	static const char *const comparisons[] = {"<", "<=", ">", ">=", "==", "<>"};
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autoptr(host_type) host = host_new();
	struct {
		struct watch *watch;
		const char *comparison;
		int bound;
	} alerts[ALERTS] = {0};

	for (int round = 0; round < 2000; round++) {
		int slot = g_rand_int_range(random, 0, ALERTS);
		int price = g_rand_int_range(random, 0, RANGE);

		if (alerts[slot].watch)
			queries_remove(host->queries, alerts[slot].watch->query);
		alerts[slot].comparison = comparisons[round % G_N_ELEMENTS(comparisons)];
		alerts[slot].bound = g_rand_int_range(random, 0, RANGE);
		g_autofree char *text =
			g_strdup_printf("=A%s%d", alerts[slot].comparison, alerts[slot].bound);
		g_autofree char *observation = g_strdup_printf("A %d.0", price);

		alerts[slot].watch = host_watch(host, text);
		host_publish(host, observation);
		for (int i = 0; i < ALERTS; i++) {
			int order = price < alerts[i].bound   ? '<'
			            : price > alerts[i].bound ? '>'
			                                      : '=';

			if (alerts[i].watch)
				assert_string_equal(alerts[i].watch->latest.text,
				                    strchr(alerts[i].comparison, order) ? "1"
				                                                        : "0");
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_event_gives_one_result_which_the_whole_history_bears_out),
		cmocka_unit_test(the_history_bears_out_results_that_come_in_tiny_slices),
		cmocka_unit_test(the_history_bears_out_every_part_of_a_tuple),
		cmocka_unit_test(an_estimate_of_any_expression_is_within_its_tolerance),
		cmocka_unit_test(alerts_stay_right_as_others_come_and_go),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
