/* Whole overlays on lines that have rates, of which no node is told. */
#include "tests/overlay/overlay.h"
#include "tests/support/testing.h"

#include "core/node.h"

#include <stdio.h>

enum { ITEMS = 40, KBIT = 1000 / 8 };

/* The seed also shifts the events against the heartbeats. */
static uint32_t seed;

struct market {
	struct overlay *overlay;
	int prices[ITEMS];
	unsigned assignments;
};

static void count_assignment(struct overlay *overlay, const struct journey *journey)
{
	((struct market *)overlay->context)->assignments +=
		journey->message->kind == MESSAGE_ASSIGN;
}

static void change(struct market *market, unsigned item)
{
	char name[16], price[16];

	market->prices[item] += g_rand_int_range(market->overlay->random, -20, 21);
	snprintf(name, sizeof(name), "I%u", item);
	snprintf(price, sizeof(price), "%d", market->prices[item]);
	overlay_publish(market->overlay, name, price);
}

/* 250 changes a second. */
static void trade_for(struct market *market, nanos duration)
{
	const nanos pause = 4 * MILLISECOND;

	for (nanos time = 0; time < duration; time += pause) {
		change(market, g_rand_int_range(market->overlay->random, 0, ITEMS));
		overlay_run_for(market->overlay, pause);
	}
}

static struct market *open_market(void **state, unsigned repositories)
{
	struct market *market = *state = g_new0(struct market, 1);

	market->overlay = overlay_new((struct source_options){0}, seed);
	market->overlay->context = market;
	market->overlay->sent = count_assignment;
	site_set_uplink(market->overlay->source, 0);
	for (unsigned item = 0; item < ITEMS; item++)
		change(market, item);
	for (unsigned i = 0; i < repositories; i++)
		overlay_join(market->overlay, "*@5");
	overlay_run_for(market->overlay,
	                g_rand_int_range(market->overlay->random, 1000, 5000) * MILLISECOND);
	return market;
}

static int close_market(void **state)
{
	struct market *market = *state;

	overlay_end(&(void *){market->overlay});
	g_free(market);
	return 0;
}

static struct site *repository_at(const struct market *market, unsigned index)
{
	return market->overlay->repositories->pdata[index];
}

static uint64_t dependents_of(const struct site *site)
{
	return node_stats(site->node).dependents;
}

static void repositories_beyond_a_thin_uplink_feed_each_other_and_stay_so(void **state)
{
	struct market *market = open_market(state, 8);

	trade_for(market, SECOND);
	assert_int_equal(dependents_of(market->overlay->source), 8);
	site_set_uplink(market->overlay->source, 256 * KBIT);
	trade_for(market, 10 * SECOND);
	assert_int_equal(dependents_of(market->overlay->source), 1);

	market->assignments = 0;
	trade_for(market, 60 * SECOND);
	assert_int_equal(dependents_of(market->overlay->source), 1);
	assert_in_range(market->assignments, 0, ITEMS);

	/* At first the fall may pass for a thin link to the relay alone. */
	site_set_uplink(market->overlay->source, 32 * KBIT);
	trade_for(market, 7 * SECOND);
	for (int second = 0; second < 20; second++) {
		trade_for(market, SECOND);
		assert_int_equal(dependents_of(market->overlay->source), 1);
	}
}

static void repositories_on_separate_thin_links_are_not_chained(void **state)
{
	struct market *market = open_market(state, 2);

	for (unsigned i = 0; i < 2; i++) {
		site_set_downlink(repository_at(market, i), 64 * KBIT);
		site_set_uplink(repository_at(market, i), 64 * KBIT);
	}
	trade_for(market, 30 * SECOND);
	for (unsigned i = 0; i < 2; i++)
		assert_int_equal(dependents_of(repository_at(market, i)), 0);
}

static void repository_beyond_a_thin_link_of_its_own_is_not_made_a_relay(void **state)
{
	struct market *market = open_market(state, 5);

	site_set_downlink(repository_at(market, 0), 32 * KBIT);
	trade_for(market, 5 * SECOND);
	site_set_uplink(market->overlay->source, 256 * KBIT);
	trade_for(market, 20 * SECOND);
	assert_in_range(dependents_of(market->overlay->source), 1, 2);
	assert_int_equal(dependents_of(repository_at(market, 0)), 0);
}

static void lone_repository_is_sent_no_terms_that_change_nothing(void **state)
{
	struct market *market = open_market(state, 1);

	site_set_uplink(market->overlay->source, 64 * KBIT);
	market->assignments = 0;
	trade_for(market, 30 * SECOND);
	/* Now and then an item's moves make early sending pay, which does change something. */
	assert_in_range(market->assignments, 0, ITEMS / 10);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(
			repositories_beyond_a_thin_uplink_feed_each_other_and_stay_so,
			close_market),
		cmocka_unit_test_teardown(repositories_on_separate_thin_links_are_not_chained,
	                                  close_market),
		cmocka_unit_test_teardown(
			repository_beyond_a_thin_link_of_its_own_is_not_made_a_relay, close_market),
		cmocka_unit_test_teardown(lone_repository_is_sent_no_terms_that_change_nothing,
	                                  close_market),
	};

	int failures = 0;

	if (g_getenv("FILTER"))
		cmocka_set_test_filter(g_getenv("FILTER"));

	for (uint32_t i = 0; i < setting("SEEDS", 3); i++) {
		seed = setting("FIRST_SEED", 1) + i;
		print_message("seed %u\n", seed);
		failures += cmocka_run_group_tests(tests, NULL, NULL);
	}
	return failures > 0;
}
