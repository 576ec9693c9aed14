/* A source that takes 50 ms a send, and one repository that wants X to within 10. */
#include "core/state/item.h"
#include "tests/overlay/overlay.h"
#include "tests/support/testing.h"

static void note_amount(void *amount, struct span name, const struct reading *reading,
                        bool is_vouched)
{
	*(double *)amount = fixed_to_double(reading->value.amount);
}

/* X jumps between 0 and 100 for a while, and then creeps on to `last`. */
static int held_after_creeping_to(const char *last, struct source_options options)
{
	options.node.send_cost = 50 * MILLISECOND;
	struct overlay *overlay = overlay_new(options, 1);
	struct site *repository = overlay_join(overlay, "X@10");
	double held = 0;

	for (unsigned i = 0; i < 40; i++) {
		overlay_publish(overlay, "X", i % 2 ? "100" : "0");
		overlay_run_for(overlay, SECOND);
	}
	overlay_publish(overlay, "X", last);
	overlay_run_for(overlay, SECOND);
	for (struct item_walk walk = {0};
	     node_visit_some(repository->node, &walk, note_amount, &held);)
		continue;
	assert_null(overlay->violation);
	overlay_free(overlay);
	return (int)held;
}

static void idle_provider_corrects_an_error_that_is_still_tolerated(void **state)
{
	assert_int_equal(held_after_creeping_to("105", (struct source_options){0}), 105);
}

static void slight_error_is_not_worth_a_message(void **state)
{
	assert_int_equal(held_after_creeping_to("99.9", (struct source_options){0}), 100);
}

static void published_algorithms_send_only_what_is_owed(void **state)
{
	struct source_options by_levels = {.layout.kind = LAYOUT_LEVELS};
	struct source_options by_tags = {.tagging = TAGGING_SOURCE};

	assert_int_equal(held_after_creeping_to("105", by_levels), 100);
	assert_int_equal(held_after_creeping_to("105", by_tags), 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(idle_provider_corrects_an_error_that_is_still_tolerated),
		cmocka_unit_test(slight_error_is_not_worth_a_message),
		cmocka_unit_test(published_algorithms_send_only_what_is_owed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
