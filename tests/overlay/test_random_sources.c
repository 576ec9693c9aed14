/* Random lives of an overlay with several sources. */
#include "tests/overlay/play.h"
#include "tests/support/testing.h"

enum { DEFAULT_SEEDS = 24 };

static void promise_holds_as_sources_join_and_are_retired(void **state)
{
	struct coverage coverage =
		play_all((struct play_rules){.has_several_sources = true}, DEFAULT_SEEDS);

	assert_true(coverage.sources_joined > 0);
	assert_true(coverage.sources_retired > 0);
}

static void promise_holds_through_faults_of_several_sources(void **state)
{
	struct play_rules rules = {.has_several_sources = true,
	                           .has_faults = true,
	                           .has_breaks = true,
	                           .has_feeds = true};
	struct coverage coverage = play_all(rules, DEFAULT_SEEDS);

	assert_true(coverage.sources_restarted > 0);
	assert_true(coverage.sources_retired > 0);
	assert_true(coverage.links_mended > 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(promise_holds_as_sources_join_and_are_retired),
		cmocka_unit_test(promise_holds_through_faults_of_several_sources),
	};

	return cmocka_run_group_tests_name("random overlays of several sources", tests, NULL, NULL);
}
