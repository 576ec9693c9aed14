/* The loss that nodes report, against the loss that there was. */
#include "core/node.h"
#include "core/protocol/codec.h"
#include "lab/fidelity.h"
#include "tests/overlay/overlay.h"
#include "tests/support/testing.h"

#define DELAY MILLISECOND
#define JITTER (2 * MILLISECOND)
#define PERIOD (55 * SECOND)
#define SEND_COST (12500 * MICROSECOND)
#define TICK (10 * MILLISECOND)

enum { ITEMS = 40, MOST_REPOSITORIES = 6, RUNS = 5 };

static double lost_seconds(struct site *site)
{
	return node_stats(site_enter(site)).lost_seconds;
}

static double loss_percent(struct site *site)
{
	return 100 * node_stats(site_enter(site)).load.fidelity_loss;
}

static int begin(void **state)
{
	struct overlay *overlay = overlay_begin(state, (struct source_options){0});

	overlay_publish(overlay, "X", "1");
	return 0;
}

static void journey_is_lost_only_to_the_copies_that_its_update_puts_outside(void **state)
{
	struct site *repository = overlay_join(*state, NULL);

	client_of(*state, repository, "X@0.5");
	client_of(*state, repository, "X@1");
	client_of(*state, repository, "X@1.01");
	overlay_run_for(*state, SECOND);
	assert_true(lost_seconds(repository) == 0);

	overlay_publish(*state, "X", "2");
	overlay_run_for(*state, 2 * SECOND);
	assert_float_equal(lost_seconds(repository), 2 * nanos_to_seconds(DELAY), 1e-4);
}

static void breach_that_ends_while_its_update_waits_is_counted(void **state)
{
	struct overlay *overlay = *state;
	struct site *repository = overlay_join(overlay, "X@1");

	site_set_choked(overlay->source, repository, true);
	overlay_publish(overlay, "X", "5");
	overlay_publish(overlay, "X", "9");
	overlay_run_for(overlay, 250 * MILLISECOND);
	overlay_publish(overlay, "X", "5");
	site_set_choked(overlay->source, repository, false);
	overlay_run_for(overlay, 2 * SECOND);
	assert_float_equal(lost_seconds(repository), 0.25, 0.01);
}

static void published_nan_is_no_loss_even_when_the_source_is_lost(void **state)
{
	struct overlay *overlay = *state;
	struct site *repository = overlay_join(overlay, NULL);

	client_of(overlay, repository, "X@1");
	client_of(overlay, repository, "Unpublished@1");
	overlay_publish(overlay, "X", "nan");
	overlay_run_for(overlay, 30 * SECOND);
	assert_float_equal(lost_seconds(repository), nanos_to_seconds(DELAY), 1e-4);

	overlay_kill(overlay, overlay->source);
	overlay_run_for(overlay, 30 * SECOND);
	assert_float_equal(lost_seconds(repository), nanos_to_seconds(DELAY), 1e-4);
}

static void nan_is_loss_for_a_minute_and_the_source_hears_of_it(void **state)
{
	struct overlay *overlay = *state;
	struct site *repository = overlay_join(overlay, "X@1");

	overlay_run_for(overlay, 60 * SECOND);
	site_set_side(repository, 1);
	overlay_run_for(overlay, 17 * SECOND);
	site_set_side(repository, 0);
	overlay_run_for(overlay, 10 * SECOND);
	g_autoptr(GArray) members = source_overlay(overlay->source->source, NULL);

	assert_float_equal(lost_seconds(repository), 16, 1.5);
	assert_float_equal(loss_percent(repository), 28, 4);
	assert_float_equal(100 * g_array_index(members, struct member_status, 1).load.fidelity_loss,
	                   28, 4);
	overlay_run_for(overlay, 60 * SECOND);
	assert_true(loss_percent(repository) == 0);
}

static void node_that_never_joins_loses_everything(void **state)
{
	struct overlay *overlay = *state;

	overlay_kill(overlay, overlay->source);
	struct site *repository = overlay_start_repository(overlay, 1);

	client_subscribe(client_new(overlay, repository), "X@1");
	overlay_run_for(overlay, 70 * SECOND);
	assert_float_equal(loss_percent(repository), 100, 0.01);
}

/* There are too many for one scan, so this also shows that scans are scaled up rightly. */
static void client_that_does_not_read_loses_while_it_is_outside(void **state)
{
	struct overlay *overlay = *state;
	struct client *client = client_new(overlay, overlay->source);

	for (int pass = 0; pass < 2; pass++) {
		for (int item = 0; item < 1000; item++) {
			g_autofree char *name = g_strdup_printf("I%d", item);

			overlay_publish(overlay, name, pass == 0 ? "0" : "5");
			if (pass == 1 && item % 4 > 0)
				overlay_publish(overlay, name, "0.5");
		}
		if (pass == 0)
			client_subscribe(client, "I*@1");
		overlay_run_for(overlay, SECOND);
		subscriber_pause(&client->subscriber);
	}
	overlay_run_for(overlay, 60 * SECOND);
	assert_float_equal(loss_percent(overlay->source), 25, 1);
}

struct trial {
	const char *name;
	struct source_options options;
	unsigned repositories;
	unsigned clients; /* of each item at each repository; 0 for one that mirrors the node */
	nanos longest_delay;
	double changes; /* of each item in a second */
	double rate;    /* of every node's uplink, in bytes a second */
	nanos partition;
};

struct reader {
	struct subscriber subscriber;
	struct world *world;
	size_t copy;
};

struct world {
	const struct trial *trial;
	struct overlay *overlay;
	struct fidelity *exact;
	GPtrArray *readers;
	int cents[ITEMS];
	struct codec *codec; /* to count the bytes of the source's samples */
	size_t sample_bytes;
};

static bool read_delivery(struct subscriber *subscriber, const struct delivery *delivery)
{
	const struct reader *reader = (struct reader *)subscriber;

	fidelity_note_copy(reader->world->exact, reader->copy, &delivery->reading->value,
	                   network_now(reader->world->overlay->network));
	return true;
}

static void add_reader(struct world *world, unsigned repository, unsigned item)
{
	static const struct subscriber_kind plain = {.deliver = read_delivery};
	static const struct subscriber_kind mirror = {read_delivery, .mirrors_node = true};
	struct node *node = site_enter(world->overlay->repositories->pdata[repository]);
	int tolerance = g_rand_int_range(world->overlay->random, 1, 12);
	g_autofree char *text = g_strdup_printf("I%u@%d", item, tolerance);
	struct channel *channel = channel_open(node, CHANNEL_ITEM, span_of(text), NULL);
	struct reader *reader = g_new(struct reader, 1);

	reader->world = world;
	reader->copy = fidelity_add_copy(world->exact, repository, item, &channel->tolerance);
	subscriber_init(&reader->subscriber, node, world->trial->clients ? &plain : &mirror);
	subscriber_add(&reader->subscriber, channel);
	channel_unref(node, channel);
	g_ptr_array_add(world->readers, reader);
}

static void reader_free(void *reader)
{
	subscriber_clear(reader);
	g_free(reader);
}

static void move(struct world *world, unsigned item)
{
	world->cents[item] += g_rand_int_range(world->overlay->random, -2, 3);
	g_autofree char *name = g_strdup_printf("I%u", item);
	g_autofree char *text = g_strdup_printf("%d", world->cents[item]);
	struct value value;

	value_parse(&value, text, strlen(text), NULL);
	fidelity_note_source(world->exact, item, &value, network_now(world->overlay->network));
	overlay_publish(world->overlay, name, text);
}

static void count_sample_bytes(struct overlay *overlay, const struct journey *journey)
{
	struct world *world = overlay->context;
	char bytes[1024];

	if (journey->message->kind == MESSAGE_ERROR_SAMPLE && journey->from == overlay->source)
		world->sample_bytes += codec_encode(world->codec, journey->message, bytes) - bytes;
}

static void populate(struct world *world)
{
	const struct trial *trial = world->trial;

	world->overlay->shortest_delay = MAX(trial->longest_delay - JITTER, DELAY);
	world->overlay->longest_delay = trial->longest_delay;
	world->overlay->sent = count_sample_bytes;
	world->overlay->context = world;
	if (trial->rate > 0)
		site_set_uplink(world->overlay->source, trial->rate);
	for (unsigned item = 0; item < ITEMS; item++)
		move(world, item);
	for (unsigned repository = 0; repository < trial->repositories; repository++) {
		struct site *site = overlay_join(world->overlay, NULL);

		if (trial->rate > 0)
			site_set_uplink(site, trial->rate);
		for (unsigned copy = 0; copy < ITEMS * MAX(trial->clients, 1); copy++)
			add_reader(world, repository, copy % ITEMS);
	}
	overlay_run_for(world->overlay, 70 * SECOND);
}

static void play(struct world *world)
{
	struct overlay *overlay = world->overlay;
	nanos start = network_now(overlay->network), partition = world->trial->partition;

	fidelity_set_period(world->exact, start, start + PERIOD);
	for (nanos time = 0; time < PERIOD; time += TICK) {
		network_run_until(overlay->network, start + time);
		site_set_side(overlay->repositories->pdata[0],
		              time >= 10 * SECOND && time < 10 * SECOND + partition);
		for (unsigned item = 0; item < ITEMS; item++)
			if (g_rand_double(overlay->random) <
			    world->trial->changes * nanos_to_seconds(TICK))
				move(world, item);
	}
	overlay_run_for(overlay, SECOND);
}

struct losses {
	double reported;
	double exact;
};

static void add_run(const struct trial *trial, uint32_t seed, struct losses *sums)
{
	struct world world = {trial, overlay_new(trial->options, seed),
	                      fidelity_new(MOST_REPOSITORIES, ITEMS),
	                      g_ptr_array_new_with_free_func(reader_free), .codec = codec_new()};

	populate(&world);
	uint64_t bytes_before = node_stats(world.overlay->source->node).load.bytes_out;

	play(&world);
	for (unsigned i = 0; i < trial->repositories; i++)
		sums->reported +=
			loss_percent(world.overlay->repositories->pdata[i]) / trial->repositories;
	sums->exact += fidelity_loss_percent(world.exact);
	uint64_t bytes = node_stats(world.overlay->source->node).load.bytes_out - bytes_before;

	if (trial->rate > 0)
		assert_in_range(world.sample_bytes, 1, bytes / 20);
	g_ptr_array_unref(world.readers);
	codec_free(world.codec);
	fidelity_free(world.exact);
	overlay_free(world.overlay);
}

/* Several runs are averaged, so that this tests the estimate's bias and not one draw's luck. */
static void report_is_within_a_quarter_of_the_loss(void **state)
{
	struct losses sums = {0};

	for (uint32_t seed = 1; seed <= RUNS; seed++)
		add_run(*state, seed, &sums);
	print_message("reported %.3f%%, exact %.3f%%\n", sums.reported / RUNS, sums.exact / RUNS);
	assert_true(sums.exact > 0);
	assert_float_equal(sums.reported, sums.exact, sums.exact / 4);
}

#define COSTLY .node.send_cost = SEND_COST
#define IN_LEVELS .layout.kind = LAYOUT_LEVELS, .node.degree = 2

static struct trial trials[] = {
	{"short_links", .repositories = 2, 2, DELAY, .changes = 5},
	{"early_sending_and_top_ups", {COSTLY}, 6, 0, DELAY, .changes = 0.5},
	{"relays_with_looser_clients", {IN_LEVELS}, 6, 3, 20 * DELAY, .changes = 1},
	{"many_changes_on_the_way", .repositories = 2, 0, 200 * DELAY, .changes = 20},
	{"long_links_in_a_row", {IN_LEVELS}, 6, 1, 200 * DELAY, .changes = 10},
	{"heavy_overload", {COSTLY}, 6, 0, DELAY, .changes = 40},
	{"fifo_queue", {COSTLY, IN_LEVELS, .node.queue = QUEUE_FIFO}, 6, 0, DELAY, .changes = 1},
	{"tags", {COSTLY, IN_LEVELS, .tagging = TAGGING_SOURCE}, 6, 0, DELAY, .changes = 1},
	{"thin_link", .repositories = 1, 1, 10 * DELAY, .changes = 10, .rate = 4000},
	{"overloaded_thin_link", .repositories = 1, 1, DELAY, .changes = 40, .rate = 2000},
	{"repair", {IN_LEVELS}, 6, 0, DELAY, .changes = 5, .partition = 1600 * MILLISECOND},
	{"outage", {IN_LEVELS}, 6, 2, DELAY, .changes = 5, .partition = 10 * SECOND},
};

#define story(test) cmocka_unit_test_setup_teardown(test, begin, overlay_end)

int main(void)
{
	const struct CMUnitTest stories[] = {
		story(journey_is_lost_only_to_the_copies_that_its_update_puts_outside),
		story(breach_that_ends_while_its_update_waits_is_counted),
		story(published_nan_is_no_loss_even_when_the_source_is_lost),
		story(nan_is_loss_for_a_minute_and_the_source_hears_of_it),
		story(node_that_never_joins_loses_everything),
		story(client_that_does_not_read_loses_while_it_is_outside),
	};
	struct CMUnitTest comparisons[G_N_ELEMENTS(trials)];

	for (size_t i = 0; i < G_N_ELEMENTS(trials); i++)
		comparisons[i] =
			(struct CMUnitTest){trials[i].name, report_is_within_a_quarter_of_the_loss,
		                            .initial_state = &trials[i]};
	return cmocka_run_group_tests(stories, NULL, NULL) +
	       cmocka_run_group_tests(comparisons, NULL, NULL);
}
