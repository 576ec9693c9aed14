/* Overlays whose repositories have different settings of --stale-after. */
#include "tests/overlay/overlay.h"
#include "tests/support/testing.h"

#include "core/node.h"

static struct site *start(struct overlay *overlay, unsigned degree, nanos stale_after)
{
	overlay->options.node.stale_after = stale_after;
	struct site *site = overlay_start_repository(overlay, degree);

	site_enter(site);
	assert_true(federation_want(site->federation, span_of("X@1"), NULL));
	overlay_drain(overlay);
	return site;
}

static struct overlay *open_overlay(unsigned source_degree)
{
	struct overlay *overlay =
		overlay_new((struct source_options){.node.degree = source_degree}, 1);

	overlay_publish(overlay, "X", "1");
	return overlay;
}

static const char *provider_of(const struct site *site)
{
	return site_provider(site, "X");
}

static void newcomer_goes_below_one_with_a_setting_as_short_as_its_own(void **state)
{
	struct overlay *overlay = open_overlay(2);
	struct site *slow = start(overlay, 8, 60 * SECOND), *quick = start(overlay, 1, SECOND);
	struct site *usual = start(overlay, 1, 0);

	assert_string_equal(provider_of(usual), quick->address);
	assert_string_equal(provider_of(start(overlay, 1, 0)), usual->address);
	assert_string_equal(provider_of(start(overlay, 1, 60 * SECOND)), slow->address);
	overlay_free(overlay);
}

static void newcomer_with_no_such_place_is_told_why(void **state)
{
	struct overlay *overlay = open_overlay(1);

	start(overlay, 8, 60 * SECOND);
	struct site *newcomer = start(overlay, 8, 0);

	assert_false(node_is_ready(newcomer->node));
	assert_contains(federation_refusal(newcomer->federation), "a longer --stale-after");
	overlay_free(overlay);
}

static void orphan_with_no_such_place_is_told_why(void **state)
{
	struct overlay *overlay = open_overlay(2);

	start(overlay, 8, 60 * SECOND);
	struct site *parent = start(overlay, 2, 0);
	struct site *first = start(overlay, 0, 0), *second = start(overlay, 0, 0);

	assert_string_equal(provider_of(second), parent->address);
	overlay_kill(overlay, parent);
	overlay_run_for(overlay, 5 * SECOND);
	assert_string_equal(provider_of(first), "source");
	assert_null(provider_of(second));
	assert_contains(federation_refusal(second->federation), "a longer --stale-after");
	overlay_free(overlay);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(newcomer_goes_below_one_with_a_setting_as_short_as_its_own),
		cmocka_unit_test(newcomer_with_no_such_place_is_told_why),
		cmocka_unit_test(orphan_with_no_such_place_is_told_why),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
