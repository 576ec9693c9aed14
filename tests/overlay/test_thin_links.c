/* Overlays whose links carry less than is offered. No node is told a rate but by --bandwidth. */
#include "lab/sim/socket.h"
#include "tests/overlay/overlay.h"
#include "tests/support/testing.h"

enum { KBIT = 125, ITEMS = 100 };

/* The seed also shifts the time of each event relative to the heartbeats. */
static uint32_t seed;

struct market {
	struct overlay *overlay;
	struct client *reader;
	int cents[ITEMS];
	nanos ages; /* summed over the updates that arrived since the last look */
	unsigned arrivals;
	nanos download_queue; /* the least that a download keeps before the reader, or 0 */
	nanos longest_stall;  /* of the reader's node, as on a busy machine; or 0 */
	nanos next_switch;    /* between stalling and running */
};

static const char *item_name(const char *prefix, unsigned item)
{
	static GStringChunk *names;
	g_autofree char *name = g_strdup_printf("%s/%u", prefix, item);

	if (!names)
		names = g_string_chunk_new(4096);
	return g_string_chunk_insert_const(names, name);
}

static void note_arrival(struct overlay *overlay, const struct journey *journey)
{
	struct market *market = overlay->context;
	const struct update *update = &journey->message->update;

	if (journey->message->kind == MESSAGE_UPDATE && update->item.bytes[0] == 's') {
		market->ages += journey->arrival - update->reading.time;
		market->arrivals++;
	}
}

static nanos take_mean_age(struct market *market)
{
	assert_true(market->arrivals > 0);
	nanos mean = market->ages / MAX(market->arrivals, 1);

	market->ages = market->arrivals = 0;
	return mean;
}

static void tick(struct market *market, unsigned item)
{
	market->cents[item] += g_rand_boolean(market->overlay->random) ? 2 : -2;
	g_autofree char *text =
		g_strdup_printf("%d.%02d", market->cents[item] / 100, market->cents[item] % 100);

	overlay_publish(market->overlay, item_name("stock", item), text);
}

static void download(struct market *market)
{
	struct rate_limit *line = &OWNER_OF(market->reader->site, struct machine, site)->downlink;
	nanos now = network_now(market->overlay->network);
	nanos sawtooth = market->download_queue + now % (6 * SECOND) / 50;

	while (line->free_at < now + sawtooth)
		rate_limit_spend(line, PACKET_CAPACITY, now);
}

/* The reader's node is without a CPU for a fifth of the time. */
static void stall(struct market *market)
{
	struct site *site = market->reader->site;
	nanos now = network_now(market->overlay->network);
	double longest = (double)market->longest_stall * (site->is_frozen ? 4 : 1);

	if (now < market->next_switch)
		return;
	site_set_frozen(site, !site->is_frozen);
	market->next_switch = now + (nanos)g_rand_double_range(market->overlay->random, 0, longest);
}

/* Ticks come singly and at random, so that each would take a packet of its own. */
static void trade(struct market *market, unsigned per_second, unsigned seconds)
{
	struct overlay *overlay = market->overlay;

	for (unsigned i = 0; i < per_second * seconds; i++) {
		if (market->download_queue)
			download(market);
		if (market->longest_stall)
			stall(market);
		tick(market, g_rand_int_range(overlay->random, 1, ITEMS));
		overlay_run_for(overlay,
		                g_rand_int_range(overlay->random, 0, 2000000 / (int)per_second) *
		                        MICROSECOND);
		if (i % per_second == 0)
			overlay_check_honesty(overlay, 2100 * MILLISECOND);
	}
}

static struct client *add_reader(struct market *market, double kbit)
{
	struct site *site = overlay_start_repository(market->overlay,
	                                             market->overlay->options.node.degree == 1);
	struct client *reader = client_new(market->overlay, site);

	site_set_downlink(site, kbit * KBIT);
	for (unsigned item = 0; item < ITEMS; item++)
		client_subscribe(reader, item_name("stock", item));
	return reader;
}

/* The first stock never trades. */
static struct market *open_market(void **state, struct node_options node, double kbit)
{
	struct market *market = *state = g_new0(struct market, 1);
	struct overlay *overlay = market->overlay =
		overlay_new((struct source_options){.node = node}, seed);

	overlay->context = market;
	overlay->arrived = note_arrival;
	overlay->longest_delay = MILLISECOND;
	for (unsigned item = 0; item < ITEMS; item++) {
		market->cents[item] = 10000;
		tick(market, item);
	}
	market->reader = add_reader(market, kbit);
	overlay_run_for(overlay,
	                5 * SECOND + g_rand_int_range(overlay->random, 0, 4000) * MILLISECOND);
	overlay_check_promise(overlay);
	take_mean_age(market);
	return market;
}

static int close_market(void **state)
{
	struct market *market = *state;

	overlay_run_for(market->overlay, 10 * SECOND);
	overlay_check_promise(market->overlay);
	if (market->overlay->violation)
		fail_msg("%s", market->overlay->violation);
	overlay_free(market->overlay);
	g_free(market);
	return 0;
}

static struct load source_load(const struct market *market)
{
	return node_stats(market->overlay->source->node).load;
}

static void updates_gather_into_packets_until_they_fit(void **state)
{
	struct market *market = open_market(state, (struct node_options){0}, 32);

	market->overlay->forbids_nan = true;
	trade(market, 200, 5);
	take_mean_age(market);
	trade(market, 200, 20);
	assert_in_range(take_mean_age(market), 0, 80 * MILLISECOND);
}

static void pace_follows_a_rate_that_falls_and_recovers(void **state)
{
	struct market *market = open_market(state, (struct node_options){0}, 1000);

	market->overlay->forbids_nan = true;
	trade(market, 200, 5);
	assert_in_range(take_mean_age(market), 0, 3 * MILLISECOND);
	site_set_downlink(market->reader->site, 32 * KBIT);
	trade(market, 200, 20);
	assert_in_range(take_mean_age(market), 10 * MILLISECOND, 100 * MILLISECOND);
	site_set_downlink(market->reader->site, 1000 * KBIT);
	trade(market, 200, 10);
	take_mean_age(market);
	trade(market, 200, 5);
	assert_in_range(take_mean_age(market), 0, 3 * MILLISECOND);
}

static void pace_recovers_although_the_other_machine_is_busy(void **state)
{
	struct market *market = open_market(state, (struct node_options){0}, 32);

	trade(market, 2000, 3);
	assert_in_range(source_load(market).slowest_link, 1, 64 * KBIT);
	site_set_downlink(market->reader->site, 100000 * KBIT);
	market->longest_stall = 120 * MILLISECOND;
	trade(market, 4000, 21);
	site_set_frozen(market->reader->site, false);
	uint64_t slowest = source_load(market).slowest_link;

	assert_in_range(slowest ? slowest : 100000 * KBIT, 1000 * KBIT, 100000 * KBIT);
}

static void queue_of_other_traffic_does_not_starve_the_link(void **state)
{
	struct market *market = open_market(state, (struct node_options){0}, 512);

	market->overlay->forbids_nan = true;
	market->download_queue = 280 * MILLISECOND;
	trade(market, 500, 60);
	assert_in_range(take_mean_age(market), 280 * MILLISECOND, 450 * MILLISECOND);
	assert_in_range(source_load(market).updates_out, 24000, 31000);
}

static void deep_queue_of_a_download_does_not_stall_the_link(void **state)
{
	struct market *market = open_market(state, (struct node_options){0}, 128);

	trade(market, 200, 5);
	market->download_queue = 500 * MILLISECOND;
	/* The window is too small until the queue counts as part of the path, which takes 8 s. */
	uint64_t at_first = source_load(market).updates_out;

	trade(market, 200, 8);
	assert_true(source_load(market).updates_out - at_first > 200);
	for (unsigned i = 0; i < 12; i++) {
		uint64_t before = source_load(market).updates_out;

		trade(market, 200, 2);
		assert_in_range(source_load(market).updates_out - before, 100, 600);
	}
	market->download_queue = 0;
	trade(market, 200, 15);
	take_mean_age(market);
	trade(market, 200, 5);
	assert_in_range(take_mean_age(market), 0, 20 * MILLISECOND);
}

/* The nodes take a while to see that the path has changed, and not a queue on it. */
static void lengthen_paths(struct market *market, nanos delay)
{
	market->overlay->shortest_delay = market->overlay->longest_delay = delay;
	overlay_run_for(market->overlay, 10 * SECOND);
}

static void pace_on_a_long_path_does_not_run_ahead_of_its_answers(void **state)
{
	struct market *market = open_market(state, (struct node_options){0}, 32);

	lengthen_paths(market, 400 * MILLISECOND);
	for (unsigned second = 0; second < 60; second++) {
		trade(market, 1000, 1);
		assert_in_range(source_load(market).slowest_link, 0, 3 * 32 * KBIT);
	}
	assert_in_range(take_mean_age(market), 400 * MILLISECOND, 700 * MILLISECOND);
}

static void top_ups_on_a_long_path_share_its_packets(void **state)
{
	struct market *market = open_market(state, (struct node_options){0}, 10000);

	lengthen_paths(market, 300 * MILLISECOND);
	struct client *reader = client_new(market->overlay, overlay_join(market->overlay, NULL));

	client_free(g_steal_pointer(&market->reader));
	client_subscribe(reader, "stock/*@0.05");
	trade(market, 1000, 20);
	struct load before = node_stats(reader->site->node).load;

	trade(market, 1000, 10);
	struct load after = node_stats(reader->site->node).load;

	assert_in_range((after.bytes_in - before.bytes_in) / (after.updates_in - before.updates_in),
	                3, 20);
}

static void dependent_that_has_only_answered_for_long_can_still_ask(void **state)
{
	struct market *market = open_market(state, (struct node_options){.degree = 1}, 1000);
	struct client *last = add_reader(market, 1000);

	trade(market, 2000, 5);
	overlay_publish(market->overlay, "news", "1");
	client_subscribe(last, "news");
	overlay_run_for(market->overlay, 200 * MILLISECOND);
	assert_string_equal(client_received(last, "news", "news"), "1");
}

static void update_in_a_batch_takes_under_ten_bytes_with_its_headers(void **state)
{
	struct market *market = open_market(state, (struct node_options){0}, 32);

	trade(market, 1000, 5);
	struct load before = source_load(market);

	trade(market, 1000, 10);
	struct load after = source_load(market);

	assert_in_range(100 * (after.bytes_out - before.bytes_out) /
	                        (after.updates_out - before.updates_out),
	                300, 1000);
}

static void bandwidth_is_never_exceeded_and_hardly_wasted(void **state)
{
	struct market *market =
		open_market(state, (struct node_options){.bandwidth = 32 * KBIT}, 1000);

	add_reader(market, 1000);
	trade(market, 400, 5);
	uint64_t before = source_load(market).bytes_out;
	nanos start = network_now(market->overlay->network);

	trade(market, 400, 20);
	double seconds = nanos_to_seconds(network_now(market->overlay->network) - start);

	assert_in_range((source_load(market).bytes_out - before) / seconds, 30 * KBIT, 32.2 * KBIT);
}

static void publish_sensors(struct market *market, unsigned count, const char *value)
{
	for (unsigned item = 0; item < count; item++)
		overlay_publish(market->overlay, item_name("plant", item), value);
}

static void assert_stocks_never_went_nan(const struct market *market)
{
	for (unsigned item = 0; item < ITEMS; item++)
		assert_null(strstr(client_received(market->reader, item_name("stock", item),
		                                   item_name("stock", item)),
		                   "NaN"));
}

static void wide_pattern_harms_no_bystander(void **state)
{
	struct market *market = open_market(state, (struct node_options){0}, 64);
	struct client *newcomer = client_new(market->overlay, market->reader->site);

	site_set_uplink(newcomer->site, 64 * KBIT);
	publish_sensors(market, 3000, "20.5");
	trade(market, 100, 5);
	client_subscribe(newcomer, "plant/*");
	take_mean_age(market);
	trade(market, 100, 30);
	assert_in_range(take_mean_age(market), 0, 120 * MILLISECOND);
	assert_stocks_never_went_nan(market);
	assert_string_equal(client_received(newcomer, "plant/*", "plant/2999"), "20.5");
}

static void late_items_go_nan_and_their_quiet_neighbour_does_not(void **state)
{
	struct market *market = open_market(state, (struct node_options){0}, 32);
	struct client *plant = client_new(market->overlay, market->reader->site);
	unsigned late = 0;

	publish_sensors(market, 1500, "20");
	client_subscribe(plant, "plant/*");
	overlay_run_for(market->overlay, 30 * SECOND);
	for (unsigned i = 0; i < 20000; i++) {
		g_autofree char *value = g_strdup_printf("%u", 21 + i);

		overlay_publish(
			market->overlay,
			item_name("plant", g_rand_int_range(market->overlay->random, 0, 1500)),
			value);
		overlay_run_for(market->overlay, MILLISECOND);
		/* A doubt may take a full packet's time longer than the heartbeat before it did. */
		if (i % 2000 == 0)
			overlay_check_honesty(market->overlay, 2300 * MILLISECOND);
	}
	for (unsigned item = 0; item < 1500; item++)
		late += strstr(client_received(plant, "plant/*", item_name("plant", item)),
		               "NaN") != NULL;
	assert_true(late > 100);
	assert_stocks_never_went_nan(market);
}

static void keep_sensors_busy(struct market *market, unsigned count, unsigned seconds)
{
	GRand *random = market->overlay->random;

	for (unsigned i = 0; i < 2000 * seconds; i++) {
		g_autofree char *value = g_strdup_printf("%d", g_rand_int_range(random, 0, 100));

		overlay_publish(market->overlay,
		                item_name("plant", g_rand_int_range(random, 0, (int)count)), value);
		overlay_run_for(market->overlay, 500 * MICROSECOND);
	}
}

static void quiet_item_recovers_after_a_fall_far_below_the_load(void **state)
{
	struct market *market = open_market(state, (struct node_options){0}, 10000);
	const char *quiet = item_name("stock", 0);
	unsigned bad_seconds = 0;

	publish_sensors(market, 3000, "20");
	client_subscribe(client_new(market->overlay, market->reader->site), "plant/*");
	keep_sensors_busy(market, 3000, 5);
	site_set_downlink(market->reader->site, 16 * KBIT);
	keep_sensors_busy(market, 3000, 25);
	/* A try at a faster pace can delay a heartbeat, which costs every item a moment of NaN. */
	for (int second = 0; second < 20; second++) {
		keep_sensors_busy(market, 3000, 1);
		bad_seconds +=
			g_str_has_suffix(client_received(market->reader, quiet, quiet), "NaN");
	}
	assert_in_range(bad_seconds, 0, 1);
	site_set_downlink(market->reader->site, 10000 * KBIT);
	overlay_run_for(market->overlay, 10 * SECOND);
}

static void queue_on_every_link_reveals_the_uplink(void **state)
{
	struct market *market = open_market(state, (struct node_options){0}, 10000);

	for (unsigned i = 0; i < 3; i++)
		add_reader(market, 10000);
	trade(market, 200, 3);
	assert_int_equal(source_load(market).uplink, 0);
	site_set_uplink(market->overlay->source, 128 * KBIT);
	trade(market, 200, 5);
	assert_in_range(source_load(market).uplink, 90 * KBIT, 170 * KBIT);
}

static void queue_on_one_link_does_not(void **state)
{
	struct market *market = open_market(state, (struct node_options){0}, 32);

	add_reader(market, 10000);
	add_reader(market, 10000);
	trade(market, 200, 20);
	assert_int_equal(source_load(market).uplink, 0);
}

static void own_stale_after_sets_the_pace_of_heartbeats(void **state)
{
	struct market *market = open_market(state, (struct node_options){0}, 64);
	struct overlay *overlay = market->overlay;

	overlay->options.node.stale_after = 60 * SECOND;
	overlay->forbids_nan = true;
	const struct site *metered = add_reader(market, 64)->site;

	overlay_run_for(overlay, 20 * SECOND);
	struct load before = node_stats(metered->node).load;

	overlay_run_for(overlay, 600 * SECOND);
	struct load after = node_stats(metered->node).load;

	/* TCP's acknowledgements, which the simulator leaves out, come to half as much again. */
	assert_in_range((after.bytes_in + after.bytes_out - before.bytes_in - before.bytes_out) /
	                        600,
	                1, 20);
}

#define in_a_market(name) cmocka_unit_test_teardown(name, close_market)

int main(void)
{
	const struct CMUnitTest tests[] = {
		in_a_market(updates_gather_into_packets_until_they_fit),
		in_a_market(pace_follows_a_rate_that_falls_and_recovers),
		in_a_market(pace_recovers_although_the_other_machine_is_busy),
		in_a_market(queue_of_other_traffic_does_not_starve_the_link),
		in_a_market(deep_queue_of_a_download_does_not_stall_the_link),
		in_a_market(pace_on_a_long_path_does_not_run_ahead_of_its_answers),
		in_a_market(top_ups_on_a_long_path_share_its_packets),
		in_a_market(dependent_that_has_only_answered_for_long_can_still_ask),
		in_a_market(update_in_a_batch_takes_under_ten_bytes_with_its_headers),
		in_a_market(bandwidth_is_never_exceeded_and_hardly_wasted),
		in_a_market(wide_pattern_harms_no_bystander),
		in_a_market(late_items_go_nan_and_their_quiet_neighbour_does_not),
		in_a_market(quiet_item_recovers_after_a_fall_far_below_the_load),
		in_a_market(queue_on_every_link_reveals_the_uplink),
		in_a_market(queue_on_one_link_does_not),
		in_a_market(own_stale_after_sets_the_pace_of_heartbeats),
	};

	int failures = 0;

	if (g_getenv("FILTER"))
		cmocka_set_test_filter(g_getenv("FILTER"));

	for (uint32_t i = 0; i < setting("SEEDS", 2); i++) {
		seed = setting("FIRST_SEED", 1) + i;
		print_message("seed %u\n", seed);
		failures += cmocka_run_group_tests_name("thin links", tests, NULL, NULL);
	}
	return failures > 0;
}
