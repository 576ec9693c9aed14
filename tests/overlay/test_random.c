/* Random lives of an overlay with one source. */
#include "tests/overlay/play.h"
#include "tests/support/testing.h"

enum { DEFAULT_SEEDS = 48 };

static void promise_holds_through_churn_and_backlogs(void **state)
{
	struct coverage coverage = play_all((struct play_rules){0}, DEFAULT_SEEDS);

	assert_true(coverage.replaced_while_waiting > 0);
	assert_true(coverage.outdated_answer > 0);
	assert_true(coverage.older_from_new_provider > 0);
	assert_true(coverage.resync > 0);
	assert_true(coverage.larger_tag_kept > 0);
	assert_true(coverage.moves > 0);
}

static void no_copy_is_silently_wrong_through_faults(void **state)
{
	struct coverage coverage = play_all((struct play_rules){.has_faults = true}, DEFAULT_SEEDS);

	assert_true(coverage.silence_doubted > 0);
	assert_true(coverage.repairs > 0);
}

static void totals_are_whole_or_nan_as_feeds_die_and_sources_restart(void **state)
{
	struct coverage coverage =
		play_all((struct play_rules){.has_faults = true, .has_feeds = true}, DEFAULT_SEEDS);

	assert_true(coverage.lapsed > 0);
	assert_true(coverage.fell_silent > 0);
	assert_true(coverage.restored > 0);
	assert_true(coverage.restore_refused > 0);
	assert_true(coverage.late > 0);
	assert_true(coverage.deleted > 0);
	assert_true(coverage.forgotten > 0);
}

static void promise_holds_through_breaks_of_links(void **state)
{
	struct coverage coverage =
		play_all((struct play_rules){.has_breaks = true, .has_feeds = true}, DEFAULT_SEEDS);

	assert_true(coverage.links_mended > 0);
	assert_true(coverage.dismissals > 0);
}

static void promise_holds_through_breaks_and_faults_on_thin_links(void **state)
{
	struct play_rules rules = {
		.has_breaks = true, .has_faults = true, .has_thin_uplinks = true};

	assert_true(play_all(rules, DEFAULT_SEEDS).links_mended > 0);
}

static void promise_holds_while_work_waits_for_later_slices(void **state)
{
	struct play_rules rules = {.has_breaks = true, .has_faults = true, .is_sliced = true};
	struct coverage coverage = play_all(rules, DEFAULT_SEEDS);

	assert_true(coverage.links_mended > 0);
	assert_true(coverage.repairs > 0);
}

static void churn_alone_makes_nothing_nan(void **state)
{
	assert_true(play_all((struct play_rules){.is_calm = true}, DEFAULT_SEEDS).moves > 0);
}

static void each_part_of_a_tuple_keeps_the_promise(void **state)
{
	struct play_rules rough = {.has_tuple = true,
	                           .has_breaks = true,
	                           .has_faults = true,
	                           .has_thin_uplinks = true};

	assert_true(
		play_all((struct play_rules){.has_tuple = true, .is_calm = true}, DEFAULT_SEEDS / 4)
			.moves > 0);
	assert_true(play_all(rough, DEFAULT_SEEDS / 2).repairs > 0);
}

static void naive_filter_is_caught(void **state)
{
	struct coverage coverage = {0};
	g_autofree char *violation = NULL;

	for (uint32_t seed = 0; seed < DEFAULT_SEEDS && !violation; seed += 2)
		violation = play((struct play_rules){.seed = seed, .has_naive_filter = true},
		                 &coverage);
	assert_contains(violation, "holds");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(promise_holds_through_churn_and_backlogs),
		cmocka_unit_test(no_copy_is_silently_wrong_through_faults),
		cmocka_unit_test(totals_are_whole_or_nan_as_feeds_die_and_sources_restart),
		cmocka_unit_test(promise_holds_through_breaks_of_links),
		cmocka_unit_test(promise_holds_through_breaks_and_faults_on_thin_links),
		cmocka_unit_test(promise_holds_while_work_waits_for_later_slices),
		cmocka_unit_test(churn_alone_makes_nothing_nan),
		cmocka_unit_test(each_part_of_a_tuple_keeps_the_promise),
		cmocka_unit_test(naive_filter_is_caught),
	};

	return cmocka_run_group_tests_name("random overlays", tests, NULL, NULL);
}
