/* Tuples through repositories. tests/overlay/test_random.c has them live through faults. */
#include "source/publish.h"
#include "tests/overlay/overlay.h"
#include "tests/support/testing.h"

#define QUOTE "=[bid,ask]"
#define TICK (10 * MILLISECOND)

static void publish_quote(struct overlay *overlay, int bid, int ask)
{
	struct write writes[] = {{WRITE_PUBLISH, .name = span_of("bid")},
	                         {WRITE_PUBLISH, .name = span_of("ask")}};

	value_from_plain(&writes[0].value, bid, 2);
	value_from_plain(&writes[1].value, ask, 2);
	site_enter(overlay->source);
	assert_int_equal(source_write(overlay->source->source, NULL, writes, 2, NULL), WRITES_MADE);
}

static void settle_quote(struct overlay *overlay, int bid, int ask)
{
	publish_quote(overlay, bid, ask);
	overlay_drain(overlay);
}

/* Each node feeds one other. */
static struct overlay *start_chain(void **state)
{
	struct overlay *overlay = overlay_begin_chain(state, TAGGING_REPOSITORY);

	settle_quote(overlay, 10000, 20000);
	return overlay;
}

static void a_move_of_any_part_sends_the_whole(void **state)
{
	struct overlay *overlay = start_chain(state);
	struct client *absolute = client_of(overlay, overlay->source, QUOTE "@0.5");
	struct client *percent = client_of(overlay, overlay->source, QUOTE "@0.5%");

	settle_quote(overlay, 10049, 19951);
	settle_quote(overlay, 10049, 20050);
	settle_quote(overlay, 10050, 20050);
	settle_quote(overlay, 10050, 20150);
	settle_quote(overlay, 10050, 20151);
	overlay_publish_each(overlay, "bid", "nan 100.5");
	assert_string_equal(client_received(absolute, QUOTE "@0.5", QUOTE),
	                    "[100.00,200.00] [100.49,200.50] [100.50,201.50] NaN [100.5,201.51]");
	assert_string_equal(client_received(percent, QUOTE "@0.5%", QUOTE),
	                    "[100.00,200.00] [100.50,200.50] [100.50,201.51] NaN [100.5,201.51]");
}

static void readers_of_different_tolerances_share_one_item_down_a_chain(void **state)
{
	struct overlay *overlay = start_chain(state);
	struct client *near = client_of(overlay, overlay_join(overlay, NULL), QUOTE "@0.3");
	struct client *far = client_of(overlay, overlay_join(overlay, NULL), QUOTE "@0.5");

	overlay->sent_counts[MESSAGE_UPDATE] = 0;
	settle_quote(overlay, 10005, 19995);
	assert_int_equal(overlay->sent_counts[MESSAGE_UPDATE], 0);

	/* The far reader gets this early, as the relay might not get a later move. */
	settle_quote(overlay, 10005, 20040);
	assert_int_equal(overlay->sent_counts[MESSAGE_UPDATE], 2);
	assert_string_equal(client_received(near, QUOTE "@0.3", QUOTE),
	                    "[100.00,200.00] [100.05,200.40]");
	assert_string_equal(client_received(far, QUOTE "@0.5", QUOTE),
	                    "[100.00,200.00] [100.05,200.40]");
}

static const struct value *held_by(const struct client *client, const char *key)
{
	return &((const struct view *)g_hash_table_lookup(client->views, key))->held;
}

static void a_quote_is_never_crossed_as_its_parts_are(void **state)
{
	struct overlay *overlay = start_chain(state);
	struct site *relay = overlay_join(overlay, QUOTE "@0.01");
	struct client *reader = client_of(overlay, overlay_join(overlay, NULL), QUOTE "@0.03%");
	unsigned crossed = 0;
	int bid = 10000;

	client_subscribe(reader, "bid@0.03%");
	client_subscribe(reader, "ask@0.03%");
	site_set_uplink(relay, 2000);
	for (int tick = 0; tick < 2000; tick++) {
		bid += g_rand_int_range(overlay->random, -2, 3);
		publish_quote(overlay, bid, bid + g_rand_int_range(overlay->random, 1, 3));
		overlay_run_for(overlay, TICK);
		crossed += tick > 100 && held_by(reader, "bid@0.03% bid")->amount >
		                                 held_by(reader, "ask@0.03% ask")->amount;
	}
	g_auto(GStrv) quotes = g_strsplit(client_received(reader, QUOTE "@0.03%", QUOTE), " ", 0);

	assert_true(crossed > 0);
	assert_in_range(g_strv_length(quotes), 100, 1800);
	for (GStrv text = quotes; *text; text++) {
		struct value quote;

		assert_true(value_parse_any(&quote, span_of(*text)));
		assert_true(value_part(&quote, 0)->amount < value_part(&quote, 1)->amount);
		value_clear(&quote);
	}
}

static void the_meter_counts_the_time_that_any_part_is_outside(void **state)
{
	struct overlay *overlay = overlay_begin(state, (struct source_options){0});
	struct site *repository = overlay_join(overlay, NULL);
	struct client *reader = client_of(overlay, repository, QUOTE "@0.05");
	int bid = 10000, ask = 20000;
	double lost = 0;

	settle_quote(overlay, bid, ask);
	overlay->shortest_delay = overlay->longest_delay = 3 * TICK;
	overlay_run_for(overlay, 20 * SECOND);
	for (int tick = 0; tick < 60000; tick++) {
		if (g_rand_int_range(overlay->random, 0, 3) == 0)
			*(g_rand_boolean(overlay->random) ? &bid : &ask) +=
				g_rand_int_range(overlay->random, -3, 4);
		publish_quote(overlay, bid, ask);
		overlay_run_for(overlay, TICK / 2);
		const struct value *held = held_by(reader, QUOTE "@0.05 " QUOTE);

		if (ABS(value_part(held, 0)->count - bid) >= 5 ||
		    ABS(value_part(held, 1)->count - ask) >= 5)
			lost += nanos_to_seconds(TICK);
		overlay_run_for(overlay, TICK / 2);
	}
	double reported = node_stats(site_enter(repository)).lost_seconds;

	print_message("reported %.2f s, exact %.2f s\n", reported, lost);
	assert_true(lost > 1);
	assert_float_equal(reported, lost, lost / 4);
}

static void a_slow_reader_skips_to_the_latest_tuple(void **state)
{
	struct overlay *overlay = start_chain(state);
	struct client *reader = client_of(overlay, overlay->source, QUOTE "@1");

	subscriber_pause(&reader->subscriber);
	settle_quote(overlay, 10500, 20000);
	settle_quote(overlay, 10000, 20500);
	subscriber_resume(&reader->subscriber);
	assert_string_equal(client_received(reader, QUOTE "@1", QUOTE),
	                    "[100.00,200.00] [100.00,205.00]");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		overlay_test(a_move_of_any_part_sends_the_whole),
		overlay_test(readers_of_different_tolerances_share_one_item_down_a_chain),
		overlay_test(a_quote_is_never_crossed_as_its_parts_are),
		overlay_test(the_meter_counts_the_time_that_any_part_is_outside),
		overlay_test(a_slow_reader_skips_to_the_latest_tuple),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
