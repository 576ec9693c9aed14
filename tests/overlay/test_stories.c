/* What the clients of an overlay get, as values change and nodes come and go. */
#include "tests/overlay/overlay.h"
#include "tests/support/testing.h"

static void assert_worked_example(struct overlay *overlay, const char *at_p, const char *at_q)
{
	overlay_publish_each(overlay, "X", "1");
	struct client *p = client_of(overlay, overlay_join(overlay, "X@0.3"), "X@0.3");
	struct client *q = client_of(overlay, overlay_join(overlay, "X@0.5"), "X@0.5");

	overlay_publish_each(overlay, "X", "1.2 1.4 1.5 1.7");
	assert_string_equal(client_received(p, "X@0.3", "X"), at_p);
	assert_string_equal(client_received(q, "X@0.5", "X"), at_q);
}

static void relay_forwards_early_so_its_dependent_misses_nothing(void **state)
{
	assert_worked_example(overlay_begin_chain(state, TAGGING_REPOSITORY), "1 1.4 1.7",
	                      "1 1.4 1.7");
}

static void source_tags_a_change_with_the_largest_tolerance_that_it_breaks(void **state)
{
	assert_worked_example(overlay_begin_chain(state, TAGGING_SOURCE), "1 1.4 1.5", "1 1.5");
}

static void tagged_update_does_not_replace_one_with_a_larger_tag(void **state)
{
	struct overlay *overlay = overlay_begin_chain(state, TAGGING_SOURCE);
	struct site *p = overlay_join(overlay, "X@0.3");
	struct client *q = client_of(overlay, overlay_join(overlay, NULL), "X@0.5");

	site_set_choked(overlay->source, p, true);
	overlay_publish_each(overlay, "X", "1 1.5 1.8");
	site_set_choked(overlay->source, p, false);
	overlay_publish_each(overlay, "X", "1.8 1.2");
	assert_true(g_str_has_suffix(client_received(q, "X@0.5", "X"), "1.5"));
}

static void clients_of_the_source_get_exactly_what_they_need(void **state)
{
	const char *cases[][4] = {
		{"A@0.2", "A", "20 20.15 20.30 20.45 20.60", "20 20.30 20.60"},
		{"B@0.05", "B", "100.00 100.05 100.09 100.10", "100.00 100.05 100.10"},
		{"C@1", "C", "5 nan nan 5", "5 NaN 5"},
		{"D@10%", "D", "0 0 0 0.001", "0 0.001"},
		{"E@10%", "E", "-100 -105 -109 -112", "-100 -112"},
		{"F", "F", "9007199254740992 9007199254740993",
	         "9007199254740992 9007199254740993"},
		{"G", "G", "1.50 1.5 1e-30 1e-30 2e-30 1e99 1e99", "1.50 1e-30 2e-30 1e99"},
	};
	struct overlay *overlay = overlay_begin(state, (struct source_options){0});

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct client *client = client_of(overlay, overlay->source, cases[i][0]);

		overlay_publish_each(overlay, cases[i][1], cases[i][2]);
		assert_string_equal(client_received(client, cases[i][0], cases[i][1]), cases[i][3]);
	}
}

static void one_client_can_hold_an_item_at_two_tolerances(void **state)
{
	struct overlay *overlay = overlay_begin(state, (struct source_options){0});
	struct client *client = client_of(overlay, overlay->source, "X@0.1");

	client_subscribe(client, "X@1");
	overlay_publish_each(overlay, "X", "10 10.5 11.2");
	assert_string_equal(client_received(client, "X@0.1", "X"), "10 10.5 11.2");
	assert_string_equal(client_received(client, "X@1", "X"), "10 11.2");
}

static void second_subscriber_starts_from_the_current_value(void **state)
{
	struct overlay *overlay = overlay_begin(state, (struct source_options){0});
	struct client *first = client_of(overlay, overlay->source, "N@1");

	overlay_publish_each(overlay, "N", "24 24.8");
	struct client *second = client_of(overlay, overlay->source, "N@1");

	overlay_publish_each(overlay, "N", "23.5");
	assert_string_equal(client_received(first, "N@1", "N"), "24");
	assert_string_equal(client_received(second, "N@1", "N"), "24.8 23.5");
}

static void bad_tolerance_is_named(void **state)
{
	const char *bad[] = {"X@", "X@-1", "X@nan", "X@abc", "X@%"};
	struct overlay *overlay = overlay_begin(state, (struct source_options){0});

	for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
		g_autoptr(GError) error = NULL;

		assert_null(
			channel_open(overlay->source->node, CHANNEL_ITEM, span_of(bad[i]), &error));
		assert_contains(error->message, bad[i]);
	}
}

static void blocked_subscriber_ends_on_the_last_jump(void **state)
{
	struct overlay *overlay = overlay_begin(state, (struct source_options){0});
	struct client *client = client_of(overlay, overlay->source, "X@10");

	subscriber_pause(&client->subscriber);
	overlay_publish_each(overlay, "X", "0 15 1000");
	assert_int_equal(node_stats(overlay->source->node).load.backlog, 1);
	subscriber_resume(&client->subscriber);
	assert_string_equal(client_received(client, "X@10", "X"), "1000");
}

static void demand_tightens_at_once_and_relaxes_later(void **state)
{
	struct overlay *overlay = overlay_begin_chain(state, TAGGING_REPOSITORY);
	struct site *relay = overlay_join(overlay, NULL);
	struct site *edge = overlay_join(overlay, "X@10");

	overlay_publish_each(overlay, "X", "1 2");
	struct client *strict = client_of(overlay, edge, "X@0.1");

	assert_string_equal(client_received(strict, "X@0.1", "X"), "2");
	client_free(strict);
	overlay_run_for(overlay, 8 * SECOND);
	uint64_t updates = node_stats(relay->node).load.updates_in;

	overlay_publish_each(overlay, "X", "3 4 5");
	assert_int_equal(node_stats(relay->node).load.updates_in, updates);
}

static void items_that_nobody_follows_are_forgotten(void **state)
{
	struct overlay *overlay = overlay_begin_chain(state, TAGGING_SOURCE);
	struct site *relay = overlay_join(overlay, NULL);
	struct site *edge = overlay_join(overlay, NULL);

	client_free(client_of(overlay, edge, "=NEVER_PUBLISHED+1@1"));
	assert_int_equal(node_stats(relay->node).items, 1);
	overlay_run_for(overlay, 10 * SECOND);
	assert_int_equal(node_stats(overlay->source->node).items, 0);
	assert_int_equal(node_stats(relay->node).items, 0);
	assert_int_equal(node_stats(edge->node).items, 0);
}

static void pattern_at_a_repository_takes_in_items_that_appear_later(void **state)
{
	struct overlay *overlay = overlay_begin_chain(state, TAGGING_REPOSITORY);

	overlay_join(overlay, NULL);
	overlay_publish_each(overlay, "room/1", "20");
	overlay_publish_each(overlay, "yard", "7");
	struct client *client = client_of(overlay, overlay_join(overlay, NULL), "room/*@1");

	overlay_publish_each(overlay, "room/2", "18 18.5 19");
	assert_string_equal(client_received(client, "room/*@1", "room/1"), "20");
	assert_string_equal(client_received(client, "room/*@1", "room/2"), "18 19");
	assert_string_equal(client_received(client, "room/*@1", "yard"), "");
}

static void want_can_be_a_pattern(void **state)
{
	struct overlay *overlay = overlay_begin_chain(state, TAGGING_REPOSITORY);
	struct site *site = overlay_join(overlay, "room/*@1");

	overlay_publish_each(overlay, "room/1", "20");
	assert_string_equal(site_provider(site, "room/1"), "source");
}

static void percent_need_follows_a_falling_value(void **state)
{
	struct overlay *overlay = overlay_begin_chain(state, TAGGING_REPOSITORY);
	struct client *client = client_of(overlay, overlay_join(overlay, NULL), "X@10%");

	overlay_publish_each(overlay, "X", "1000 1010 1 1.01 1.2");
	assert_string_equal(client_received(client, "X@10%", "X"), "1000 1 1.2");
}

static void percent_need_outruns_a_value_that_keeps_falling(void **state)
{
	struct overlay *overlay = overlay_begin_chain(state, TAGGING_REPOSITORY);
	struct site *edge = NULL;
	double value = 1e9;

	overlay->longest_delay = 40 * MILLISECOND;
	for (int hop = 0; hop < 4; hop++)
		edge = overlay_join(overlay, NULL);
	client_of(overlay, edge, "X@1%");
	overlay->forbids_nan = true;
	for (int step = 0; step < 500; step++) {
		g_autofree char *text = g_strdup_printf("%.3f", value *= 0.98);

		overlay_publish(overlay, "X", text);
		overlay_run_for(overlay, 10 * MILLISECOND);
	}
}

static void matches_of_a_pattern_wait_for_room_on_the_link(void **state)
{
	enum { ITEMS = 3000 };
	struct overlay *overlay = overlay_begin_chain(state, TAGGING_REPOSITORY);
	struct site *site = overlay_join(overlay, NULL);

	for (int i = 0; i < ITEMS; i++) {
		g_autofree char *item = g_strdup_printf("room/%d", i);

		overlay_publish(overlay, item, "20");
	}
	site_set_choked(overlay->source, site, true);
	struct client *client = client_new(overlay, site);

	client_subscribe(client, "*@1");
	overlay_run_for(overlay, 100 * MILLISECOND);
	assert_in_range(node_stats(site->node).items, 1, 200);
	site_set_choked(overlay->source, site, false);
	overlay_drain(overlay);
	client_expect_matches(client);
	overlay_check_promise(overlay);
}

static void node_that_was_held_up_does_not_blame_its_peers(void **state)
{
	struct overlay *overlay = overlay_begin_chain(state, TAGGING_REPOSITORY);
	struct site *site = overlay_join(overlay, NULL);

	site_set_frozen(overlay->source, true);
	site_set_frozen(site, true);
	overlay_run_for(overlay, 10 * SECOND);
	site_set_frozen(overlay->source, false);
	site_set_frozen(site, false);
	overlay_run_for(overlay, 10 * MILLISECOND);
	assert_true(node_is_ready(site->node));
}

static void update_made_while_the_link_was_down_still_arrives(void **state)
{
	struct overlay *overlay = overlay_begin_chain(state, TAGGING_REPOSITORY);
	struct site *site = overlay_join(overlay, NULL);
	struct client *client = client_of(overlay, site, "X@1");

	overlay_publish_each(overlay, "X", "10");
	site_set_cut(overlay->source, site, true);
	overlay_publish(overlay, "X", "20");
	overlay_run_for(overlay, 2 * SECOND);
	assert_string_equal(client_received(client, "X@1", "X"), "10 NaN");
	site_set_cut(overlay->source, site, false);
	overlay_run_for(overlay, 2 * SECOND);
	assert_string_equal(client_received(client, "X@1", "X"), "10 NaN 20");
}

static void loss_of_the_source_shows_everywhere_and_so_does_its_return(void **state)
{
	struct overlay *overlay = overlay_begin_chain(state, TAGGING_REPOSITORY);
	struct client *clients[3];

	for (size_t i = 0; i < G_N_ELEMENTS(clients); i++)
		clients[i] = client_of(overlay, overlay_join(overlay, NULL), "X@1.5");
	overlay_publish_each(overlay, "X", "0");
	overlay_kill(overlay, overlay->source);
	overlay_run_for(overlay, 2100 * MILLISECOND);
	for (size_t i = 0; i < G_N_ELEMENTS(clients); i++)
		assert_string_equal(client_received(clients[i], "X@1.5", "X"), "0 NaN");
	overlay_start_source(overlay);
	overlay_publish(overlay, "X", "0");
	overlay_run_for(overlay, SECOND);
	for (size_t i = 0; i < G_N_ELEMENTS(clients); i++)
		assert_string_equal(client_received(clients[i], "X@1.5", "X"), "0 NaN 0");
}

static void silence_of_the_source_shows_in_time_at_any_depth(void **state)
{
	struct overlay *overlay = overlay_begin_chain(state, TAGGING_REPOSITORY);
	struct client *clients[4];

	for (size_t i = 0; i < G_N_ELEMENTS(clients); i++)
		clients[i] = client_of(overlay, overlay_join(overlay, NULL), "X@1");
	overlay_publish_each(overlay, "X", "0");
	site_set_frozen(overlay->source, true);
	overlay_run_for(overlay, 2100 * MILLISECOND);
	for (size_t i = 0; i < G_N_ELEMENTS(clients); i++)
		assert_string_equal(client_received(clients[i], "X@1", "X"), "0 NaN");
}

static void client_that_wakes_during_a_fault_gets_the_newest_value_before_nan(void **state)
{
	struct overlay *overlay = overlay_begin_chain(state, TAGGING_REPOSITORY);
	struct client *client = client_of(overlay, overlay_join(overlay, NULL), "X@1");

	overlay_publish_each(overlay, "X", "0");
	subscriber_pause(&client->subscriber);
	overlay_publish_each(overlay, "X", "50");
	overlay_kill(overlay, overlay->source);
	overlay_run_for(overlay, SECOND);
	site_enter(client->site);
	subscriber_resume(&client->subscriber);
	overlay_run_for(overlay, 1100 * MILLISECOND);
	assert_string_equal(client_received(client, "X@1", "X"), "0 50 NaN");
}

static void assert_waits_add_up(struct overlay *overlay)
{
	enum { HOPS = 6 };
	struct site *sites[HOPS + 1] = {overlay->source};

	for (int hop = 1; hop <= HOPS; hop++)
		sites[hop] = overlay_join(overlay, "X@1");
	struct client *client = client_of(overlay, sites[HOPS], "X@1");

	overlay_publish_each(overlay, "X", "0");
	for (int hop = 0; hop < HOPS; hop++)
		site_set_choked(sites[hop], sites[hop + 1], true);
	overlay_run_for(overlay, SECOND);
	overlay_publish(overlay, "X", "100");
	for (int hop = 0; hop < HOPS; hop++) {
		overlay_run_for(overlay, 1200 * MILLISECOND);
		site_set_choked(sites[hop], sites[hop + 1], false);
		if (hop == 2)
			assert_string_equal(client_received(client, "X@1", "X"), "0 NaN");
	}
	overlay_run_for(overlay, SECOND);
	assert_string_equal(client_received(client, "X@1", "X"), "0 NaN 100");
}

static void short_waits_at_many_hops_add_up_to_nan(void **state)
{
	assert_waits_add_up(overlay_begin_chain(state, TAGGING_REPOSITORY));
}

static void so_do_the_waits_of_a_tagged_update(void **state)
{
	assert_waits_add_up(overlay_begin_chain(state, TAGGING_SOURCE));
}

/* Returns a client two hops from the source, which holds X at 1. */
static struct client *client_behind(struct overlay *overlay, struct site **relay)
{
	*relay = overlay_join(overlay, "X@0.1");
	struct client *client = client_of(overlay, overlay_join(overlay, NULL), "X@0.5");

	overlay_publish_each(overlay, "X", "1");
	return client;
}

static void dependents_of_a_killed_relay_are_fed_again_at_once(void **state)
{
	struct overlay *overlay = overlay_begin_chain(state, TAGGING_SOURCE);
	struct site *relay;
	struct client *client = client_behind(overlay, &relay);

	overlay_kill(overlay, relay);
	overlay_publish(overlay, "X", "2");
	overlay_run_for(overlay, 20 * MILLISECOND);
	assert_string_equal(client_received(client, "X@0.5", "X"), "1 2");
}

static void frozen_relay_is_replaced_and_doubts_itself_when_it_thaws(void **state)
{
	struct overlay *overlay = overlay_begin_chain(state, TAGGING_REPOSITORY);
	struct site *relay;
	struct client *client = client_behind(overlay, &relay);

	site_set_frozen(relay, true);
	overlay_publish(overlay, "X", "2");
	overlay_run_for(overlay, 5 * SECOND);
	assert_string_equal(client_received(client, "X@0.5", "X"), "1 2");
	site_set_frozen(relay, false);
	assert_string_equal(client_received(client_of(overlay, relay, "X@1"), "X@1", "X"), "NaN 2");
}

static void leaving_relay_feeds_its_dependent_until_another_has_room(void **state)
{
	struct overlay *overlay = overlay_begin_chain(state, TAGGING_REPOSITORY);
	struct site *relay;
	struct client *client = client_behind(overlay, &relay);

	site_enter(relay);
	federation_leave(relay->federation);
	overlay_publish_each(overlay, "X", "2");
	assert_false(federation_has_left(relay->federation));
	overlay_run_for(overlay, SECOND);
	assert_true(federation_has_left(relay->federation));
	overlay_kill(overlay, relay);
	overlay_publish_each(overlay, "X", "3");
	assert_string_equal(client_received(client, "X@0.5", "X"), "1 2 3");
	assert_int_equal(node_stats(overlay->source->node).most_dependents, 1);
}

static void silent_publisher_goes_nan_and_a_steady_one_does_not(void **state)
{
	struct overlay *overlay = overlay_begin_chain(state, TAGGING_REPOSITORY);

	assert_true(source_expire_after(overlay->source->source, span_of("*"), 5 * SECOND, NULL));
	overlay_join(overlay, NULL);
	struct site *edge = overlay_join(overlay, NULL);
	struct client *steady = client_of(overlay, edge, "STEADY@1");

	overlay_publish(overlay, "DEAD", "5");
	for (int second = 0; second < 8; second++) {
		overlay_publish(overlay, "STEADY", "20.0");
		overlay_run_for(overlay, SECOND);
	}
	assert_string_equal(client_received(steady, "STEADY@1", "STEADY"), "20.0");
	assert_string_equal(client_received(client_of(overlay, edge, "DEAD"), "DEAD", "DEAD"),
	                    "NaN");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		overlay_test(relay_forwards_early_so_its_dependent_misses_nothing),
		overlay_test(source_tags_a_change_with_the_largest_tolerance_that_it_breaks),
		overlay_test(tagged_update_does_not_replace_one_with_a_larger_tag),
		overlay_test(clients_of_the_source_get_exactly_what_they_need),
		overlay_test(one_client_can_hold_an_item_at_two_tolerances),
		overlay_test(second_subscriber_starts_from_the_current_value),
		overlay_test(bad_tolerance_is_named),
		overlay_test(blocked_subscriber_ends_on_the_last_jump),
		overlay_test(demand_tightens_at_once_and_relaxes_later),
		overlay_test(items_that_nobody_follows_are_forgotten),
		overlay_test(pattern_at_a_repository_takes_in_items_that_appear_later),
		overlay_test(want_can_be_a_pattern),
		overlay_test(percent_need_follows_a_falling_value),
		overlay_test(percent_need_outruns_a_value_that_keeps_falling),
		overlay_test(matches_of_a_pattern_wait_for_room_on_the_link),
		overlay_test(node_that_was_held_up_does_not_blame_its_peers),
		overlay_test(update_made_while_the_link_was_down_still_arrives),
		overlay_test(loss_of_the_source_shows_everywhere_and_so_does_its_return),
		overlay_test(silence_of_the_source_shows_in_time_at_any_depth),
		overlay_test(client_that_wakes_during_a_fault_gets_the_newest_value_before_nan),
		overlay_test(short_waits_at_many_hops_add_up_to_nan),
		overlay_test(so_do_the_waits_of_a_tagged_update),
		overlay_test(dependents_of_a_killed_relay_are_fed_again_at_once),
		overlay_test(frozen_relay_is_replaced_and_doubts_itself_when_it_thaws),
		overlay_test(leaving_relay_feeds_its_dependent_until_another_has_room),
		overlay_test(silent_publisher_goes_nan_and_a_steady_one_does_not),
	};

	return cmocka_run_group_tests_name("stories", tests, NULL, NULL);
}
