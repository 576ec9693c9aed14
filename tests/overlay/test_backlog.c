/* The order in which a client that is far behind is served, and what it gets. */
#include "tests/overlay/overlay.h"
#include "tests/support/testing.h"

#define STALE_AFTER (2 * SECOND)
#define TURN (100 * MILLISECOND) /* of a client that takes one value at a time */

enum { ITEMS = 60 };

static int start(void **state)
{
	overlay_begin(state, (struct source_options){.node.stale_after = STALE_AFTER});
	return 0;
}

static void publish_all(struct overlay *overlay, int items, int value)
{
	g_autofree char *text = g_strdup_printf("%d", value);

	for (int i = 0; i < items; i++) {
		g_autofree char *item = g_strdup_printf("item/%d", i);

		overlay_publish(overlay, item, text);
	}
}

static void take_one(struct client *client)
{
	site_enter(client->site);
	subscriber_catch_up(&client->subscriber, STALE_AFTER);
}

static struct client *slow_client_of_all(struct overlay *overlay, int items)
{
	publish_all(overlay, items, 0);
	struct client *client = client_of(overlay, overlay->source, "item/*");

	client->is_slow = true;
	return client;
}

/* Every item changes in every turn. Returns the most copies that were NaN at once. */
static int overload(struct client *client, int items, int first_value, int turns)
{
	int most = 0;

	for (int value = first_value; value < first_value + turns; value++) {
		publish_all(client->overlay, items, value);
		overlay_run_for(client->overlay, TURN);
		take_one(client);
		most = MAX(most, client_count_holding(client, VALUE_NAN));
	}
	return most;
}

static void a_change_overtakes_the_first_values_of_a_pattern(void **state)
{
	struct overlay *overlay = *state;
	struct client *client = client_of(overlay, overlay->source, "X");

	publish_all(overlay, ITEMS, 0);
	client->is_slow = true;
	client_subscribe(client, "item/*");
	overlay_drain(overlay);
	overlay_publish(overlay, "X", "1");
	take_one(client);
	take_one(client);
	assert_string_equal(client_received(client, "X", "X"), "1");
}

static void first_values_come_even_while_changes_never_stop(void **state)
{
	struct overlay *overlay = *state;
	struct client *client = slow_client_of_all(overlay, 15);

	overload(client, 15, 1, 30);
	overlay_publish(overlay, "other", "7");
	client_subscribe(client, "oth*");
	overload(client, 15, 31, 30);
	assert_string_equal(client_received(client, "oth*", "other"), "7");
}

static void a_client_that_gets_round_in_time_sees_no_nan(void **state)
{
	assert_int_equal(overload(slow_client_of_all(*state, 18), 18, 1, 200), 0);
}

static void one_long_backlog_ends_in_values_and_no_nan(void **state)
{
	struct overlay *overlay = *state;
	struct client *client = slow_client_of_all(overlay, ITEMS);

	overlay->forbids_nan = true;
	publish_all(overlay, ITEMS, 1);
	for (int i = 0; i < ITEMS; i++) {
		overlay_run_for(overlay, TURN);
		take_one(client);
	}
	overlay_check_promise(overlay);
}

static void items_that_the_path_cannot_keep_fresh_go_nan_until_it_can(void **state)
{
	enum { SETTLING = 4 * ITEMS, CARRIED = STALE_AFTER / TURN };
	struct overlay *overlay = *state;
	struct client *client = slow_client_of_all(overlay, ITEMS);

	overload(client, ITEMS, 1, SETTLING);
	for (int turn = SETTLING; turn < 4 * SETTLING; turn++) {
		overload(client, ITEMS, turn + 1, 1);
		assert_in_range(ITEMS - client_count_holding(client, VALUE_NAN), 1,
		                CARRIED + CARRIED / 4);
		overlay_check_honesty(overlay, STALE_AFTER + STALE_AFTER / 4);
	}
	client->is_slow = false;
	take_one(client);
	assert_int_equal(client_count_holding(client, VALUE_NAN), 0);
	overlay_check_promise(overlay);
}

#define story(test) cmocka_unit_test_setup_teardown(test, start, overlay_end)

int main(void)
{
	const struct CMUnitTest tests[] = {
		story(a_change_overtakes_the_first_values_of_a_pattern),
		story(first_values_come_even_while_changes_never_stop),
		story(a_client_that_gets_round_in_time_sees_no_nan),
		story(one_long_backlog_ends_in_values_and_no_nan),
		story(items_that_the_path_cannot_keep_fresh_go_nan_until_it_can),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
