/* A membership outlives a short break of its link, and never at another member's cost. */
#include "core/protocol/limits.h"
#include "tests/overlay/overlay.h"
#include "tests/support/testing.h"

enum { SENSORS = 500, CHANGED = 10 };

#define LONGEST_BREAK (MAX_BREAK_IN_STALE_AFTERS * 2 * SECOND)

/* First lets so much time pass that no message of the overlay's start is still to come. */
static void restart_counts(struct overlay *overlay)
{
	overlay_run_for(overlay, 5 * SECOND);
	memset(overlay->sent_counts, 0, sizeof(overlay->sent_counts));
}

static void publish_sensors(struct overlay *overlay, int sensors, const char *value)
{
	for (int i = 0; i < sensors; i++) {
		g_autofree char *item = g_strdup_printf("s/%d", i);

		overlay_publish(overlay, item, value);
	}
}

static struct client *follow_sensors(struct overlay *overlay, struct site *site)
{
	publish_sensors(overlay, SENSORS, "1");
	struct client *client = client_of(overlay, site, "s/*@1");

	restart_counts(overlay);
	client_expect_matches(client);
	return client;
}

static const char *sensor(const struct client *client, const char *item)
{
	return client_received(client, "s/*@1", item);
}

static uint64_t bytes_of(const struct site *site)
{
	struct load load = node_stats(site->node).load;

	return load.bytes_in + load.bytes_out;
}

static guint members_in_status(const struct overlay *overlay)
{
	g_autoptr(GArray) status = source_overlay(overlay->source->source, NULL);

	return status->len;
}

static void assert_nobody_joined_afresh(struct overlay *overlay)
{
	assert_int_equal(overlay->sent_counts[MESSAGE_WELCOME], 0);
	assert_int_equal(members_in_status(overlay), overlay->repositories->len + 1);
	overlay_check_promise(overlay);
}

static void reset_costs_only_what_changed(void **state)
{
	struct overlay *overlay = overlay_begin(state, (struct source_options){0});

	site_set_uplink(overlay->source, 32000);
	struct site *site = overlay_join(overlay, NULL);
	struct client *client = follow_sensors(overlay, site);

	publish_sensors(overlay, CHANGED, "5");
	site_reset_links(overlay->source, site);
	uint64_t before = bytes_of(overlay->source);

	overlay_run_for(overlay, 100 * MILLISECOND);
	assert_nobody_joined_afresh(overlay);
	assert_string_equal(sensor(client, "s/0"), "1 5");
	assert_string_equal(sensor(client, "s/499"), "1");
	assert_int_equal(overlay->sent_counts[MESSAGE_UPDATE], 2 * CHANGED);
	assert_in_range(bytes_of(overlay->source) - before, 1, 1500);
}

static void copies_are_nan_during_a_cut_and_only_changes_follow_it(void **state)
{
	struct overlay *overlay = overlay_begin(state, (struct source_options){0});
	struct site *site = overlay_join(overlay, NULL);
	struct client *client = follow_sensors(overlay, site);

	site_set_cut(overlay->source, site, true);
	overlay_run_for(overlay, 2100 * MILLISECOND);
	assert_string_equal(sensor(client, "s/499"), "1 NaN");
	assert_false(node_is_ready(site->node));
	publish_sensors(overlay, CHANGED, "3");
	publish_sensors(overlay, CHANGED, "5");
	overlay_run_for(overlay, LONGEST_BREAK - 5 * SECOND);
	site_set_cut(overlay->source, site, false);
	overlay_run_for(overlay, 600 * MILLISECOND);
	assert_nobody_joined_afresh(overlay);
	assert_string_equal(sensor(client, "s/0"), "1 NaN 5");
	assert_string_equal(sensor(client, "s/499"), "1 NaN 1");
	assert_int_equal(overlay->sent_counts[MESSAGE_UPDATE] + overlay->sent_counts[MESSAGE_VOUCH],
	                 CHANGED);
	assert_int_equal(overlay->sent_counts[MESSAGE_OVERLOAD], 0);
}

static void values_come_back_one_by_one_if_most_have_changed_beyond_a_thin_link(void **state)
{
	struct overlay *overlay =
		overlay_begin(state, (struct source_options){.node.bandwidth = 1500});

	site_set_uplink(overlay->source, 32000);
	struct site *site = overlay_join(overlay, NULL);
	struct client *client = follow_sensors(overlay, site);

	overlay_run_for(overlay, 30 * SECOND);
	restart_counts(overlay);
	site_set_cut(overlay->source, site, true);
	overlay_run_for(overlay, 2500 * MILLISECOND);
	publish_sensors(overlay, SENSORS - CHANGED, "5");
	overlay_run_for(overlay, 3 * SECOND);
	site_set_cut(overlay->source, site, false);
	overlay_run_for(overlay, 1500 * MILLISECOND);
	assert_in_range(client_count_holding(client, VALUE_EXACT), SENSORS / 4, SENSORS - 1);
	overlay_check_honesty(overlay, SECOND);
	overlay_run_for(overlay, 10 * SECOND);
	assert_nobody_joined_afresh(overlay);
	assert_int_equal(overlay->sent_counts[MESSAGE_UPDATE] + overlay->sent_counts[MESSAGE_VOUCH],
	                 SENSORS);
}

static void requests_that_were_lost_or_made_in_a_break_are_met_after_it(void **state)
{
	struct overlay *overlay = overlay_begin(state, (struct source_options){0});
	struct site *site = overlay_join(overlay, NULL);
	struct client *client = client_of(overlay, site, "X@10");

	overlay_publish_each(overlay, "X", "1 2");
	overlay_publish_each(overlay, "Y", "7");
	restart_counts(overlay);
	client_subscribe(client, "X@0.1");
	site_reset_links(overlay->source, site);
	overlay_run_for(overlay, MILLISECOND);
	client_subscribe(client, "Y");
	overlay_drain(overlay);
	assert_nobody_joined_afresh(overlay);
	assert_string_equal(client_received(client, "X@0.1", "X"), "2");
	assert_string_equal(client_received(client, "Y", "Y"), "7");
}

static void link_that_sent_only_answers_for_a_while_sends_requests_again(void **state)
{
	struct overlay *overlay = overlay_begin(state, (struct source_options){0});

	site_set_uplink(overlay->source, 32000);
	struct site *site = overlay_join(overlay, NULL);

	overlay_publish_each(overlay, "X", "1");
	site_set_choked(site, overlay->source, true);
	overlay_run_for(overlay, 30 * SECOND);
	site_set_choked(site, overlay->source, false);
	struct client *client = client_of(overlay, site, "X");

	overlay_run_for(overlay, SECOND);
	assert_string_equal(client_received(client, "X", "X"), "1");
}

static void frozen_repository_goes_on_where_it_was(void **state)
{
	struct overlay *overlay = overlay_begin(state, (struct source_options){0});
	struct site *site = overlay_join(overlay, NULL);

	follow_sensors(overlay, site);
	site_set_frozen(site, true);
	publish_sensors(overlay, CHANGED, "5");
	overlay_run_for(overlay, 10 * SECOND);
	site_set_frozen(site, false);
	overlay_drain(overlay);
	assert_nobody_joined_afresh(overlay);
}

/* Three in a chain, with the sensors followed at its end. */
static struct client *start_sensor_chain(struct overlay *overlay)
{
	overlay_join(overlay, NULL);
	overlay_join(overlay, NULL);
	return follow_sensors(overlay, overlay_join(overlay, NULL));
}

static void pause_of_the_source_makes_nobody_join_afresh(void **state)
{
	struct overlay *overlay = overlay_begin_chain(state, TAGGING_REPOSITORY);

	start_sensor_chain(overlay);
	for (nanos pause = 1600 * MILLISECOND; pause < 10 * SECOND; pause += 1700 * MILLISECOND) {
		site_set_frozen(overlay->source, true);
		overlay_run_for(overlay, pause);
		site_set_frozen(overlay->source, false);
		overlay_run_for(overlay, 3 * SECOND);
		assert_nobody_joined_afresh(overlay);
	}
	assert_int_equal(overlay->sent_counts[MESSAGE_ASSIGN] + overlay->sent_counts[MESSAGE_WANT] +
	                         overlay->sent_counts[MESSAGE_UPDATE],
	                 0);
}

static void nor_does_a_cut_of_its_uplink(void **state)
{
	struct overlay *overlay = overlay_begin_chain(state, TAGGING_REPOSITORY);

	start_sensor_chain(overlay);
	site_set_side(overlay->source, 1);
	publish_sensors(overlay, CHANGED, "5");
	overlay_run_for(overlay, 5 * SECOND);
	site_set_side(overlay->source, 0);
	overlay_run_for(overlay, SECOND);
	assert_nobody_joined_afresh(overlay);
}

static void tag_that_was_lost_in_a_reset_still_reaches_a_relay_s_dependent(void **state)
{
	struct overlay *overlay = overlay_begin_chain(state, TAGGING_SOURCE);
	struct site *relay = overlay_join(overlay, "X@0.3");
	struct client *client = client_of(overlay, overlay_join(overlay, NULL), "X@0.5");

	overlay_publish_each(overlay, "X", "1");
	restart_counts(overlay);
	overlay_publish(overlay, "X", "2");
	site_reset_links(overlay->source, relay);
	overlay_drain(overlay);
	assert_nobody_joined_afresh(overlay);
	assert_string_equal(client_received(client, "X@0.5", "X"), "1 2");
}

static void tags_follow_a_tighter_need_although_the_links_have_no_room(void **state)
{
	struct overlay *overlay = overlay_begin_chain(state, TAGGING_SOURCE);

	struct site *relay = overlay_join(overlay, "X");
	struct site *edge = overlay_join(overlay, "X@10");

	overlay_publish_each(overlay, "X", "1");
	site_set_choked(edge, overlay->source, true);
	site_set_choked(edge, relay, true);
	restart_counts(overlay);
	struct client *client = client_of(overlay, edge, "X@1");

	overlay_publish_each(overlay, "X", "3");
	assert_string_equal(client_received(client, "X@1", "X"), "1 3");
}

static void relay_that_alone_is_cut_off_gives_its_place_to_its_dependent(void **state)
{
	struct overlay *overlay = overlay_begin_chain(state, TAGGING_REPOSITORY);
	struct client *client = start_sensor_chain(overlay);

	site_set_cut(overlay->source, overlay->repositories->pdata[1], true);
	overlay_run_for(overlay, 1900 * MILLISECOND);
	publish_sensors(overlay, 1, "5");
	overlay_run_for(overlay, SECOND);
	assert_string_equal(sensor(client, "s/0"), "1 5");
}

static void killed_repository_leaves_the_status_at_once_and_the_memory_later(void **state)
{
	struct overlay *overlay = overlay_begin(state, (struct source_options){0});
	struct site *site = overlay_join(overlay, "=X+1@1");

	overlay_kill(overlay, site);
	overlay_drain(overlay);
	g_autoptr(GArray) status = source_overlay(overlay->source->source, NULL);

	assert_int_equal(status->len, 1);
	assert_int_equal(g_array_index(status, struct member_status, 0).links->len, 0);
	assert_int_equal(node_stats(overlay->source->node).dependents, 0);
	assert_int_not_equal(node_stats(overlay->source->node).items, 0);
	overlay_run_for(overlay, LONGEST_BREAK + 5 * SECOND);
	assert_int_equal(node_stats(overlay->source->node).items, 0);
}

static void newcomer_gets_the_place_of_a_member_that_is_absent(void **state)
{
	struct overlay *overlay = overlay_begin_chain(state, TAGGING_REPOSITORY);

	overlay_publish_each(overlay, "X", "1");
	overlay_join(overlay, NULL);
	struct site *absent = overlay_join(overlay, "X@1");

	site_set_cut(overlay->source, absent, true);
	overlay_run_for(overlay, 2 * SECOND);
	struct client *client = client_of(overlay, overlay_join(overlay, NULL), "X@1");

	assert_string_equal(client_received(client, "X@1", "X"), "1");
}

static void newcomer_gets_the_name_of_a_member_that_is_absent(void **state)
{
	struct overlay *overlay = overlay_begin(state, (struct source_options){0});
	struct site_options options = {.node.degree = 1,
	                               .name = "r1",
	                               .address = "elsewhere",
	                               .join = (const char *[]){"source", NULL}};

	overlay_kill(overlay, overlay_join(overlay, NULL));
	overlay_drain(overlay);
	struct site *site = network_add(overlay->network, &options, NULL);

	overlay_drain(overlay);
	assert_true(node_is_ready(site->node));
}

static void absent_member_gets_no_dependents_and_keeps_its_place_if_there_is_room(void **state)
{
	struct overlay *overlay = overlay_begin(state, (struct source_options){.node.degree = 2});
	struct site *absent = overlay_join(overlay, "X@0.1");
	struct site *other = overlay_join(overlay, "Y@1");

	overlay_publish_each(overlay, "X", "1");
	site_set_cut(overlay->source, absent, true);
	overlay_run_for(overlay, 2 * SECOND);
	struct site *newcomer = overlay_join(overlay, "X@1");

	restart_counts(overlay);
	assert_string_equal(site_provider(newcomer, "X"), other->address);
	site_set_cut(overlay->source, absent, false);
	overlay_run_for(overlay, SECOND);
	assert_nobody_joined_afresh(overlay);
}

static void break_that_lasts_too_long_ends_in_a_fresh_join(void **state)
{
	struct overlay *overlay = overlay_begin(state, (struct source_options){0});
	struct site *site = overlay_join(overlay, NULL);

	follow_sensors(overlay, site);
	site_set_cut(overlay->source, site, true);
	publish_sensors(overlay, CHANGED, "5");
	overlay_run_for(overlay, LONGEST_BREAK + 5 * SECOND);
	site_set_cut(overlay->source, site, false);
	overlay_run_for(overlay, 2 * SECOND);
	assert_int_equal(overlay->sent_counts[MESSAGE_WELCOME_BACK], 0);
	overlay_check_promise(overlay);
}

static void so_does_one_in_which_too_many_messages_wait(void **state)
{
	struct overlay *overlay = overlay_begin(state, (struct source_options){0});
	struct site *site = overlay_join(overlay, NULL);
	struct client *client = client_of(overlay, site, "X");

	site_set_cut(overlay->source, site, true);
	restart_counts(overlay);
	for (int i = 0; i < MAX_MESSAGES_IN_A_BREAK; i++) {
		client_subscribe(client, "Y*");
		client_unsubscribe(client, "Y*");
	}
	overlay_publish(overlay, "X", "1");
	overlay_run_for(overlay, SECOND);
	site_set_cut(overlay->source, site, false);
	overlay_run_for(overlay, 2 * SECOND);
	assert_int_equal(overlay->sent_counts[MESSAGE_WELCOME], 1);
	overlay_check_promise(overlay);
}

static void source_that_has_restarted_is_joined_without_a_pause(void **state)
{
	struct overlay *overlay = overlay_begin(state, (struct source_options){0});
	struct client *client = client_of(overlay, overlay_join(overlay, NULL), "X@1");

	overlay_publish_each(overlay, "X", "1");
	restart_counts(overlay);
	overlay_kill(overlay, overlay->source);
	overlay_start_source(overlay);
	overlay_publish_each(overlay, "X", "5");
	/* The first was meant for the old source, and its answer brought the new one's claim. */
	assert_int_equal(overlay->sent_counts[MESSAGE_JOIN], 2);
	assert_string_equal(client_received(client, "X@1", "X"), "1 5");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		overlay_test(reset_costs_only_what_changed),
		overlay_test(copies_are_nan_during_a_cut_and_only_changes_follow_it),
		overlay_test(values_come_back_one_by_one_if_most_have_changed_beyond_a_thin_link),
		overlay_test(requests_that_were_lost_or_made_in_a_break_are_met_after_it),
		overlay_test(link_that_sent_only_answers_for_a_while_sends_requests_again),
		overlay_test(frozen_repository_goes_on_where_it_was),
		overlay_test(pause_of_the_source_makes_nobody_join_afresh),
		overlay_test(nor_does_a_cut_of_its_uplink),
		overlay_test(tag_that_was_lost_in_a_reset_still_reaches_a_relay_s_dependent),
		overlay_test(tags_follow_a_tighter_need_although_the_links_have_no_room),
		overlay_test(relay_that_alone_is_cut_off_gives_its_place_to_its_dependent),
		overlay_test(killed_repository_leaves_the_status_at_once_and_the_memory_later),
		overlay_test(newcomer_gets_the_place_of_a_member_that_is_absent),
		overlay_test(newcomer_gets_the_name_of_a_member_that_is_absent),
		overlay_test(absent_member_gets_no_dependents_and_keeps_its_place_if_there_is_room),
		overlay_test(break_that_lasts_too_long_ends_in_a_fresh_join),
		overlay_test(so_does_one_in_which_too_many_messages_wait),
		overlay_test(source_that_has_restarted_is_joined_without_a_pause),
	};

	return cmocka_run_group_tests_name("breaks", tests, NULL, NULL);
}
