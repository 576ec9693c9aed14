/* What a node counts and remembers for its operator. */
#include "core/state/node_state.h"
#include "tests/overlay/overlay.h"
#include "tests/support/testing.h"

static int begin(void **state)
{
	struct overlay *overlay = overlay_begin(state, (struct source_options){0});

	overlay_publish(overlay, "X", "0");
	return 0;
}

static struct load load_of(struct site *site)
{
	return node_stats(site_enter(site)).load;
}

static bool discard(struct subscriber *subscriber, const struct delivery *delivery)
{
	return true;
}

static void observe(struct subscriber *observer, struct site *site, const char *text)
{
	static const struct subscriber_kind kind = {discard, .is_observer = true};

	subscriber_init(observer, site_enter(site), &kind);
	subscribe_to(observer, text);
}

static void observers_are_in_no_figure(void **state)
{
	struct overlay *overlay = *state;
	struct subscriber observers[3];

	client_of(overlay, overlay->source, "X@10");
	observe(&observers[0], overlay->source, "X");
	observe(&observers[1], overlay->source, "X");
	observe(&observers[2], overlay->source, "X@100");
	overlay_publish_each(overlay, "X", "1 2 2 3 20 21 NaN");
	struct load load = load_of(overlay->source);

	assert_int_equal(load.subscriptions, 1);
	assert_int_equal(load.nan_subscriptions, 1);
	assert_int_equal(load.deliveries, 3);
	assert_int_equal(load.filtered, 5);

	overlay_run_for(overlay, 10 * SECOND);
	assert_float_equal(node_stats(site_enter(overlay->source)).followed_seconds, 10, 0.5);
	for (size_t i = 0; i < G_N_ELEMENTS(observers); i++)
		subscriber_clear(&observers[i]);
	overlay_publish_each(overlay, "X", "1 2");
	assert_int_equal(load_of(overlay->source).subscriptions, 1);
	assert_int_equal(load_of(overlay->source).filtered, 6);
}

static void nan_counts_until_a_value_comes_or_the_reader_goes(void **state)
{
	struct overlay *overlay = *state;
	struct site *repository = overlay_join(overlay, NULL);
	struct client *leaving = client_of(overlay, repository, "X@1");

	client_of(overlay, repository, "X@2");
	overlay_kill(overlay, overlay->source);
	overlay_run_for(overlay, 3 * SECOND);
	assert_int_equal(load_of(repository).nan_subscriptions, 2);

	/* The source is back, and vouches that it has no value. */
	overlay_start_source(overlay);
	overlay_run_for(overlay, 3 * SECOND);
	assert_true(node_is_ready(repository->node));
	assert_int_equal(node_stats_unvouched(node_stats(site_enter(repository))), 2);

	client_unsubscribe(leaving, "X@1");
	assert_int_equal(load_of(repository).nan_subscriptions, 1);
	overlay_publish_each(overlay, "X", "5");
	assert_int_equal(node_stats_unvouched(node_stats(site_enter(repository))), 0);
}

static struct rates rates_of_member(struct overlay *overlay, guint index)
{
	site_enter(overlay->source);
	g_autoptr(GArray) members = source_overlay(overlay->source->source, NULL);

	return index < members->len ? g_array_index(members, struct member_status, index).rates
	                            : (struct rates){0};
}

/* Returns the highest rate of updates that the source gave for its repository meanwhile. */
static double publish_ten_a_second(struct overlay *overlay, unsigned seconds)
{
	double highest = 0;

	for (unsigned i = 0; i < 10 * seconds; i++) {
		overlay_publish(overlay, "X", i % 2 ? "1" : "2");
		overlay_run_for(overlay, SECOND / 10);
		highest = MAX(highest, rates_of_member(overlay, 1).updates_in);
	}
	return highest;
}

static void rates_stay_true_when_a_repository_joins_again(void **state)
{
	struct overlay *overlay = *state;

	overlay_join(overlay, "X");
	publish_ten_a_second(overlay, 100);
	assert_float_equal(rates_of_member(overlay, 0).updates_in, 10, 0.5);
	assert_float_equal(rates_of_member(overlay, 1).updates_in, 10, 0.5);

	overlay_kill(overlay, overlay->source);
	overlay_start_source(overlay);
	assert_true(publish_ten_a_second(overlay, 8) < 12);
	assert_float_equal(rates_of_member(overlay, 1).updates_in, 10, 0.5);
}

static void rates_fall_to_nothing_at_a_node_that_has_slept(void **state)
{
	struct overlay *overlay = *state;

	publish_ten_a_second(overlay, 3);
	overlay_run_for(overlay, 60 * SECOND);
	assert_true(rates_of_member(overlay, 0).are_known);
	assert_true(rates_of_member(overlay, 0).updates_in == 0);
}

static size_t carried_items(struct overlay *overlay)
{
	g_autoptr(GArray) members = source_overlay(overlay->source->source, NULL);
	const GArray *links = g_array_index(members, struct member_status, 0).links;

	assert_int_equal(links->len, 1);
	return link_status_at(links, 0)->items;
}

static void a_link_says_how_many_items_it_carries(void **state)
{
	struct overlay *overlay = *state;
	struct site *repository = overlay_join(overlay, NULL);

	assert_int_equal(carried_items(overlay), 0);
	struct client *client = client_of(overlay, repository, "X@1");

	client_subscribe(client, "Y@1");
	overlay_drain(overlay);
	assert_int_equal(carried_items(overlay), 2);
	client_unsubscribe(client, "X@1");
	client_unsubscribe(client, "Y@1");
	overlay_run_for(overlay, 10 * SECOND);
	assert_int_equal(carried_items(overlay), 0);
}

static void the_oldest_events_make_way(void **state)
{
	struct node *node = site_enter(((struct overlay *)*state)->source);

	for (int i = 0; i <= MOST_EVENTS; i++)
		node_event(node, EVENT_BACK, "r", "event %d", i);
	assert_int_equal(node->events.length, MOST_EVENTS);
	assert_string_equal(((struct node_event *)node->events.head->data)->text, "event 1");
}

#define figures_test(test) cmocka_unit_test_setup_teardown(test, begin, overlay_end)

int main(void)
{
	const struct CMUnitTest tests[] = {
		figures_test(observers_are_in_no_figure),
		figures_test(nan_counts_until_a_value_comes_or_the_reader_goes),
		figures_test(rates_stay_true_when_a_repository_joins_again),
		figures_test(rates_fall_to_nothing_at_a_node_that_has_slept),
		figures_test(a_link_says_how_many_items_it_carries),
		figures_test(the_oldest_events_make_way),
	};

	return cmocka_run_group_tests_name("figures", tests, NULL, NULL);
}
