/* Expressions over several sources on whole nodes, as sources come, go and fail. */
#include "core/state/node_state.h"
#include "source/publish.h"
#include "tests/combiner/sites.h"
#include "tests/support/testing.h"

#define DEFINE(...) ((const char *[]){__VA_ARGS__, NULL})

static struct sites *start_with(const char *const *definitions, const char *values)
{
	struct sites *sites = sites_new();

	sites->definitions = definitions;
	sites_start_all(sites);
	sites_publish(sites, values);
	return sites;
}

static struct reader *read_at(struct sites *sites, int index, const char *text)
{
	struct reader *reader = sites_read(sites, index, text, NULL);

	assert_non_null(reader);
	sites_run_for(sites, 100 * MILLISECOND);
	return reader;
}

static struct reader *read_anywhere(struct sites *sites, const char *text)
{
	return read_at(sites, FIRST_REPOSITORY, text);
}

#define assert_received(reader, expected) assert_string_equal((reader)->received->str, expected)

static void restart(struct sites *sites, int index)
{
	sites_kill(sites, index);
	sites_start(sites, index);
	sites_run_for(sites, SECOND);
}

static void a_history_starts_from_the_present_values_and_takes_repeats(void **state)
{
	g_autoptr(sites_type) sites = start_with(DEFINE("spread", "=A-C"), "A 10 C 1");
	struct reader *step = read_anywhere(sites, "=change(A+C)");
	struct reader *samples = read_anywhere(sites, "=count(A+C,1h)");
	struct reader *of_name = read_anywhere(sites, "=sum(spread+B,1h)");

	sites_publish(sites, "A 15 C 1 B 100 C 1");
	assert_received(step, "0 5 0");
	assert_received(samples, "0 1 2 3");
	assert_received(of_name, "0 114 228");
}

static void an_estimate_keeps_its_bound_beside_a_looser_reader_of_the_parts(void **state)
{
	g_autoptr(sites_type) sites = start_with(DEFINE("named", "=estimate(A+C,2)"), "A 0 C 1");

	read_anywhere(sites, "=A+C@50");
	const struct reader *readers[] = {read_anywhere(sites, "=estimate(A+C,2)"),
	                                  read_anywhere(sites, "named")};
	int updates = 0;

	for (int step = 1; step <= 400; step++) {
		g_autofree char *pair = g_strdup_printf("A %d", step);
		struct value before = readers[0]->held;

		sites_publish(sites, pair);
		for (size_t i = 0; i < G_N_ELEMENTS(readers); i++)
			assert_true(ABS(value_to_double(&readers[i]->held) - (step + 1)) < 2);
		updates += !value_same(&before, &readers[0]->held);
	}
	assert_in_range(updates, 100, 111);
}

static void results_over_several_sources_move_with_time_alone(void **state)
{
	g_autoptr(sites_type) sites = start_with(DEFINE("mean", "=twavg(A+C,4s)"), "A 0 C 1");
	const struct reader *means[] = {read_anywhere(sites, "=twavg(A+C,4s)"),
	                                read_anywhere(sites, "mean")};
	const struct reader *oldest = read_anywhere(sites, "=max(age(A),age(C))");

	sites_run_for(sites, 4 * SECOND);
	sites_publish(sites, "A 4");
	sites_run_for(sites, 2 * SECOND);
	assert_received(oldest, "0 1 2 3 4 5 6");
	for (size_t i = 0; i < G_N_ELEMENTS(means); i++)
		assert_true(ABS(value_to_double(&means[i]->held) - 2.5) < 0.51);
	sites_run_for(sites, 3100 * MILLISECOND);
	for (size_t i = 0; i < G_N_ELEMENTS(means); i++)
		assert_string_equal(means[i]->held.text, "5");
}

static void a_hysteresis_that_may_have_missed_a_crossing_is_nan_until_the_next(void **state)
{
	g_autoptr(sites_type) sites = start_with(NULL, "A 0 C 101");
	const struct reader *alert = read_anywhere(sites, "=hysteresis(A+C,95,100)");

	sites_publish(sites, "C 97");
	restart(sites, SITE_C);
	sites_publish(sites, "C 97");
	assert_received(alert, "1 NaN");
	sites_publish(sites, "A -3");
	assert_received(alert, "1 NaN 0");
}

static void a_window_takes_no_total_that_lacks_a_source(void **state)
{
	g_autoptr(sites_type) sites = start_with(NULL, "A 1 C 10 D 100");
	struct reader *least = read_anywhere(sites, "=min(sum(\"*\"),1h)");

	sites_publish(sites, "A 2 D nan C nan D 200 C 20");
	assert_received(least, "111 112 NaN 112");
}

static void a_short_cut_loses_no_sample(void **state)
{
	g_autoptr(sites_type) sites = start_with(DEFINE("both", "=A+C"), "A 0 C 0");
	struct reader *direct = read_anywhere(sites, "=sum(A+C,1h)");
	struct reader *named = read_anywhere(sites, "=sum(both,1h)");

	site_set_side(sites->all[SITE_C], 1);
	sites_publish(sites, "C 1 C 1 C 2");
	sites_run_for(sites, SECOND);
	site_set_side(sites->all[SITE_C], 0);
	sites_run_for(sites, SECOND);
	assert_received(direct, "0 1 2 4");
	assert_received(named, "0 1 2 4");
}

static void a_window_that_has_missed_samples_is_nan_until_it_has_refilled(void **state)
{
	g_autoptr(sites_type) sites = start_with(DEFINE("both", "=A+C"), "A 1 B 0 C 1");
	struct reader *readers[] = {read_anywhere(sites, "=sum(A+C,last 2)"),
	                            read_anywhere(sites, "=sum(both,last 2)"),
	                            read_anywhere(sites, "=sum(both+B,last 2)")};

	sites_publish(sites, "C 2");
	restart(sites, SITE_C);
	sites_publish(sites, "C 10 C 20");
	for (unsigned i = 0; i < G_N_ELEMENTS(readers); i++)
		assert_received(readers[i], "0 3 NaN 32");
}

static void a_total_follows_its_sources_as_they_join_die_and_are_retired(void **state)
{
	g_autoptr(sites_type) sites = sites_new();

	sites->definitions = DEFINE("total", "=sum(\"*\")", "high", "=max(total,last 1)");
	sites_start(sites, SITE_D);
	sites_run_for(sites, SECOND);
	sites_publish(sites, "D 1");
	struct reader *readers[] = {read_at(sites, SITE_D, "=sum(\"*\")"),
	                            read_at(sites, SITE_D, "total"),
	                            read_at(sites, SITE_D, "high")};

	sites_start(sites, SITE_C);
	sites_run_for(sites, 3 * SECOND);
	sites_publish(sites, "C 10 D 2");
	sites_kill(sites, SITE_C);
	sites_run_for(sites, 3 * SECOND);
	sites_publish(sites, "D 3");
	assert_true(federation_retire(sites->all[SITE_D]->federation, span_of("c"), NULL));
	sites_run_for(sites, SECOND);
	sites_publish(sites, "D 4");
	assert_received(readers[0], "1 11 12 NaN 3 4");
	assert_received(readers[1], "1 11 12 NaN 3 4");
	assert_received(readers[2], "1 11 12 NaN 4");
}

static void a_defined_window_forgets_the_totals_of_one_source_alone(void **state)
{
	g_autoptr(sites_type) sites =
		start_with(DEFINE("low", "=min(sum(\"[CD]\"),last 2)"), "C 10 D 1 D 2");
	struct reader *low = read_at(sites, SITE_D, "low");

	for (int i = SITE_AB; i < SITE_D; i++)
		sites_kill(sites, i);
	sites_run_for(sites, 3 * SECOND);
	site_enter(sites->all[SITE_D]);
	assert_true(federation_retire(sites->all[SITE_D]->federation, span_of("ab"), NULL));
	assert_true(federation_retire(sites->all[SITE_D]->federation, span_of("c"), NULL));
	sites_run_for(sites, SECOND);
	sites_publish(sites, "D 30 D 40");
	assert_received(low, "11 NaN 30");
}

static void a_fusion_and_its_metrics_go_on_without_a_dead_source(void **state)
{
	g_autoptr(sites_type) sites =
		start_with(DEFINE("T", "=fuse(sensor(A,0.9),sensor(C,0.7),target 0.75)", "U",
	                          "=fuse(sensor(A,1),sensor(C,1))"),
	                   "A 10 C 20");
	struct reader *direct = read_anywhere(sites, "=fuse(sensor(A,1),sensor(C,1))@0.1");
	struct reader *named = read_anywhere(sites, "U");
	struct reader *quality = read_anywhere(sites, "=quality(T)");
	struct reader *confidence = read_anywhere(sites, "=confidence(T)");

	sites_kill(sites, SITE_AB);
	sites_run_for(sites, 3 * SECOND);
	assert_received(direct, "15 20");
	assert_received(named, "15 20");
	assert_received(quality, "0.8 0.7");
	assert_received(confidence, "1 0");
	/* A brief doubt about another sensor is not as old as the dead one's. */
	site_reset_links(sites->all[SITE_C], sites->all[FIRST_REPOSITORY]);
	site_reset_links(sites->all[SITE_C], sites->all[SITE_D]);
	sites_run_for(sites, 3 * SECOND);
	assert_received(direct, "15 20");
	assert_received(named, "15 20");
}

static void a_name_whose_samples_cannot_be_told_apart_has_a_value_but_no_window(void **state)
{
	g_autoptr(sites_type) sites =
		start_with(DEFINE("range", "=max(\"*\")-min(\"*\")"), "A 1 C 5");
	struct reader *range = read_anywhere(sites, "range");
	struct reader *samples = read_anywhere(sites, "=count(range,1h)");

	sites_publish(sites, "C 5 C 7");
	assert_received(range, "4 6");
	assert_received(samples, "0 NaN");
}

static void a_new_reader_sees_what_its_node_has_just_taken(void **state)
{
	g_autoptr(sites_type) sites = start_with(NULL, "A 1 C 1");

	read_at(sites, SITE_C, "=A+C");
	sites_write(sites, SITE_C, "C", "5");
	assert_received(read_at(sites, SITE_C, "=A+C"), "6");
}

static void a_node_that_wakes_serves_no_old_result(void **state)
{
	g_autoptr(sites_type) sites = start_with(DEFINE("both", "=A+C"), "A 1 C 1");

	read_at(sites, SITE_D, "=A+C");
	site_set_frozen(sites->all[SITE_D], true);
	sites_publish(sites, "A 5");
	sites_run_for(sites, 5 * SECOND);
	site_set_frozen(sites->all[SITE_D], false);
	struct reader *direct = sites_read(sites, SITE_D, "=A+C", NULL);
	struct reader *named = sites_read(sites, SITE_D, "both", NULL);

	sites_run_for(sites, SECOND);
	assert_received(direct, "NaN 6");
	assert_received(named, "NaN 6");
}

static void step_prices(struct sites *sites, GRand *random, int *prices, int steps)
{
	for (int i = 0; i < steps; i++) {
		int price = prices[i % 2] += g_rand_boolean(random) ? 1 : -1;
		g_autofree char *pair = g_strdup_printf("%c %d", "AC"[i % 2], price);

		sites_publish(sites, pair);
	}
}

static void a_tolerance_keeps_most_updates_at_their_sources(void **state)
{
	g_autoptr(sites_type) sites = start_with(NULL, "A 1000 C 1000");
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	int prices[] = {1000, 1000};

	read_anywhere(sites, "=A+C@40");
	read_anywhere(sites, "=A>C+900");
	/* Parts start exact, and a need relaxes only after some seconds. */
	step_prices(sites, random, prices, 1000);
	sites->updates = 0;
	step_prices(sites, random, prices, 4000);
	assert_in_range(sites->updates, 1, 40);
}

static void a_batch_that_arrives_together_sets_off_no_false_alert(void **state)
{
	g_autoptr(sites_type) sites =
		start_with(DEFINE("crossed", "=Abid*C>Aask*C"), "Abid 1 Aask 2 C 3");
	struct reader *far = read_anywhere(sites, "=Abid*C>Aask*C");
	struct reader *named = read_anywhere(sites, "crossed");
	struct reader *near = read_at(sites, SITE_AB, "=Abid*C>Aask*C");

	for (int bid = 10; bid < 1000; bid += 10) {
		g_autofree char *text = g_strdup_printf("%d", bid);
		g_autofree char *ask = g_strdup_printf("%d", bid + 2);
		struct write writes[] = {{.name = span_of("Abid")}, {.name = span_of("Aask")}};

		value_parse(&writes[0].value, text, strlen(text), NULL);
		value_parse(&writes[1].value, ask, strlen(ask), NULL);
		sites_write(sites, SITE_AB, "Aask", text);
		assert_int_equal(source_write(sites->all[SITE_AB]->source, NULL, writes, 2, NULL),
		                 WRITES_MADE);
		sites_run_for(sites, 10 * MILLISECOND);
	}
	assert_received(far, "0");
	assert_received(named, "0");
	assert_received(near, "0");
}

static void a_window_is_nan_if_its_node_has_had_to_skip_samples(void **state)
{
	g_autoptr(sites_type) sites = sites_new();

	sites->work_budget = INT32_MAX;
	sites_start_all(sites);
	sites_publish(sites, "A 1 C 1");
	struct reader *samples = read_at(sites, SITE_C, "=count(A+C,every 100000)");

	for (int i = 0; i < 250010; i++)
		sites_write(sites, SITE_C, "C", "1");
	sites_run_for(sites, SECOND);
	assert_received(samples, "0 100000 NaN");
}

static void tightening_on_a_long_path_gives_nobody_nan(void **state)
{
	g_autoptr(sites_type) sites = sites_new();
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	int prices[] = {1000, 1000};

	for (int i = 0; i < SITES * SITES; i++)
		sites->delays[i / SITES][i % SITES] = 100 * MILLISECOND;
	sites_start_all(sites);
	sites_publish(sites, "A 1000 C 1000");
	struct reader *alert = read_anywhere(sites, "=A>C");

	for (int tolerance = 100; tolerance > 0; tolerance /= 3) {
		g_autofree char *text = g_strdup_printf("=A+C@%d", tolerance);
		struct reader *late = read_anywhere(sites, text);

		step_prices(sites, random, prices, 100);
		assert_true(value_is_number(&late->held));
		step_prices(sites, random, prices, 2000);
	}
	assert_contains(alert->received->str, "0 1 0 1");
	for (guint i = 0; i < sites->readers->len; i++)
		assert_null(
			strstr(((struct reader *)sites->readers->pdata[i])->received->str, "NaN"));
}

static void distant_alerts_cost_an_update_nothing_and_still_flip(void **state)
{
	g_autoptr(sites_type) sites = start_with(NULL, "A 1000 C 1000");
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct work *work = &sites->all[SITE_C]->node->work;
	unsigned costly_steps = 0;
	int prices[] = {1000, 1000};

	for (int i = 0; i < 100; i++) {
		g_autofree char *text = g_strdup_printf("=A-C>%d", 1000 + i);

		sites_read(sites, SITE_C, text, NULL);
	}
	sites_read(sites, SITE_C, "A", NULL);
	step_prices(sites, random, prices, 2000);
	for (int i = 0; i < 200; i++) {
		work->most_spent = 0;
		step_prices(sites, random, prices, 2);
		costly_steps += work->most_spent > 10 * WORK_STEP;
	}
	assert_in_range(costly_steps, 0, 10);
	sites_publish(sites, "C 1000 A 2050");
	for (guint i = 0; i < 100; i++)
		assert_received((struct reader *)sites->readers->pdata[i], i < 50 ? "0 1" : "0");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_history_starts_from_the_present_values_and_takes_repeats),
		cmocka_unit_test(an_estimate_keeps_its_bound_beside_a_looser_reader_of_the_parts),
		cmocka_unit_test(results_over_several_sources_move_with_time_alone),
		cmocka_unit_test(
			a_hysteresis_that_may_have_missed_a_crossing_is_nan_until_the_next),
		cmocka_unit_test(a_window_takes_no_total_that_lacks_a_source),
		cmocka_unit_test(a_short_cut_loses_no_sample),
		cmocka_unit_test(a_window_that_has_missed_samples_is_nan_until_it_has_refilled),
		cmocka_unit_test(a_total_follows_its_sources_as_they_join_die_and_are_retired),
		cmocka_unit_test(a_defined_window_forgets_the_totals_of_one_source_alone),
		cmocka_unit_test(a_fusion_and_its_metrics_go_on_without_a_dead_source),
		cmocka_unit_test(
			a_name_whose_samples_cannot_be_told_apart_has_a_value_but_no_window),
		cmocka_unit_test(a_new_reader_sees_what_its_node_has_just_taken),
		cmocka_unit_test(a_node_that_wakes_serves_no_old_result),
		cmocka_unit_test(a_tolerance_keeps_most_updates_at_their_sources),
		cmocka_unit_test(a_batch_that_arrives_together_sets_off_no_false_alert),
		cmocka_unit_test(a_window_is_nan_if_its_node_has_had_to_skip_samples),
		cmocka_unit_test(tightening_on_a_long_path_gives_nobody_nan),
		cmocka_unit_test(distant_alerts_cost_an_update_nothing_and_still_flip),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
