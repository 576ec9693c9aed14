/* A source that can only dial out. */
#include "tests/federation/world.h"
#include "tests/overlay/overlay.h"

enum { READERS = 6 };

#define PLANT "plant source=plant owns=plant/ join=cloud nat"

/* What the plant has sent since this was last cleared. */
static struct {
	unsigned updates;
	unsigned greetings;
	size_t tunnelled_bytes;
} tally;

static void count(struct world *world, const struct journey *journey)
{
	const struct message *message = journey->message;

	if (strcmp(journey->from->address, "plant") != 0)
		return;
	tally.updates += message->kind == MESSAGE_UPDATE;
	tally.greetings += message->kind == MESSAGE_GREETING;
	if (message->kind == MESSAGE_CARRY && !message->carry.is_routine)
		tally.tunnelled_bytes += message->carry.bytes.length;
}

static struct world *plant_and_cloud(void **state)
{
	struct world *world = *state;

	world->sent = count;
	world_start(world, "cloud source=cloud");
	world_start(world, PLANT);
	world_publish(world, "plant", "plant/T", "0");
	return world;
}

static void each_needed_update_leaves_the_plant_once(void **state)
{
	struct world *world = plant_and_cloud(state);
	const struct listener *listeners[READERS];

	for (int i = 0; i < READERS; i++) {
		g_autofree char *line = g_strdup_printf("r%d join=cloud", i);

		listeners[i] = world_listen(world, world_start(world, line)->address, "plant/T");
	}
	world_run_for(world, 30 * SECOND);
	memset(&tally, 0, sizeof(tally));
	for (int value = 1; value <= 1000; value++) {
		g_autofree char *text = g_strdup_printf("%d", value);

		world_publish(world, "plant", "plant/T", text);
		world_publish(world, "plant", "plant/unread", text);
	}
	for (int i = 0; i < READERS; i++) {
		assert_string_equal(listener_latest(listeners[i], "plant/T"), "1000");
		assert_null(strstr(listener_received(listeners[i], "plant/T"), "NaN"));
	}
	assert_int_equal(tally.updates, 1000);
	/* The layout's orders to the readers, and no values. */
	assert_in_range(tally.tunnelled_bytes, 0, 999);
	assert_in_range(tally.greetings, 0, 2);
}

static void the_plant_reads_others_and_is_read_through_a_chain(void **state)
{
	struct world *world = plant_and_cloud(state);

	world_start(world, "edge join=cloud");
	world_start(world, "other source=other owns=other/ join=edge nat");
	world_publish(world, "other", "other/T", "5");
	world_publish(world, "cloud", "X", "6");
	const struct listener *here = world_listen(world, "plant", "*");
	const struct listener *there = world_listen(world, "other", "plant/T");

	world_run_for(world, SECOND);
	assert_string_equal(listener_received(here, "other/T"), "5");
	assert_string_equal(listener_received(here, "X"), "6");
	assert_string_equal(listener_received(there, "plant/T"), "0");
}

static void a_relay_with_no_room_leaves_the_tunnel_to_carry_values(void **state)
{
	struct world *world = *state;

	world_start(world, "cloud source=cloud");
	world_start(world, "gate join=cloud degree=0");
	site_set_cut(world_site(world, "cloud"),
	             world_launch(world, "plant source=plant owns=plant/ join=gate nat"), true);
	world_run_for(world, 5 * SECOND);
	const struct listener *listener = world_listen(world, "cloud", "plant/T");

	world_publish(world, "plant", "plant/T", "1");
	assert_string_equal(listener_received(listener, "plant/T"), "1");
}

static void readers_reach_the_plant_through_another_source_when_its_seed_is_lost(void **state)
{
	struct world *world = plant_and_cloud(state);

	world_start(world, "other source=other owns=other/ join=cloud");
	const struct site *reader = world_start(world, "r join=cloud");
	const struct listener *listener = world_listen(world, "r", "plant/T");

	world_kill(world, "cloud");
	world_run_for(world, 10 * SECOND);
	world_publish(world, "plant", "plant/T", "1");
	assert_string_equal(listener_received(listener, "plant/T"), "0 1");
	assert_string_equal(site_provider(reader, "plant/T"), "other");
}

static void the_plant_dials_its_readers_while_it_has_no_relay(void **state)
{
	struct world *world = plant_and_cloud(state);
	const struct site *reader = world_start(world, "r join=cloud");
	const struct claimant *plant = federation_source_named(reader->federation, "plant");
	const struct listener *listener = world_listen(world, "r", "plant/T");

	world_kill(world, "cloud");
	world_run_for(world, 10 * SECOND);
	world_publish(world, "plant", "plant/T", "1");
	assert_int_equal(plant->distance, DISTANCE_DIRECT);

	world_start(world, "cloud source=cloud");
	world_run_for(world, 10 * SECOND);
	world_publish(world, "plant", "plant/T", "2");
	assert_int_equal(plant->distance, DISTANCE_TUNNEL);
	assert_string_equal(listener_received(listener, "plant/T"), "0 1 2");
	assert_string_equal(site_provider(reader, "plant/T"), "cloud");
}

static void the_plant_dials_a_reader_no_more_often_for_its_restarts(void **state)
{
	enum { RESTARTS = 10, SECONDS = 60 };
	struct world *world = *state;

	world->sent = count;
	world_start(world, "cloud source=cloud");
	world_start(world, "gate join=cloud");
	world_start(world, "plant source=plant owns=plant/ join=cloud,gate nat");
	world_kill(world, "cloud");
	for (int i = 0; i < RESTARTS; i++) {
		world_launch(world, "r join=gate");
		world_run_for(world, 5 * SECOND);
		world_kill(world, "r");
	}
	world_run_for(world, SECONDS * SECOND);
	memset(&tally, 0, sizeof(tally));
	world_run_for(world, SECONDS * SECOND);
	/* The plant dials the cloud and the reader, each about once a second. */
	assert_in_range(tally.greetings, SECONDS, 2 * SECONDS);
}

static void readers_find_the_plant_after_a_cut_and_after_restarts(void **state)
{
	struct world *world = plant_and_cloud(state);

	world_start(world, "r join=cloud");
	const struct listener *listener = world_listen(world, "r", "plant/T");

	site_set_side(world_site(world, "plant"), 1);
	world_run_for(world, 10 * SECOND);
	site_set_side(world_site(world, "plant"), 0);
	world_run_for(world, 3 * SECOND);
	assert_string_equal(listener_received(listener, "plant/T"), "0 NaN 0");
	assert_contains(world_retire(world, "r", "plant"), "is running");

	world_kill(world, "plant");
	world_start(world, PLANT);
	world_publish(world, "plant", "plant/T", "1");
	assert_string_equal(listener_latest(listener, "plant/T"), "1");

	world_kill(world, "cloud");
	world_start(world, "cloud source=cloud");
	world_run_for(world, SECOND);
	world_publish(world, "plant", "plant/T", "2");
	assert_string_equal(listener_latest(listener, "plant/T"), "2");
}

static void a_tunnel_gives_way_to_a_path_that_has_healed(void **state)
{
	struct world *world = *state;

	world_start(world, "cloud source=cloud");
	struct site *far = world_start(world, "far source=far owns=far/ join=cloud");
	struct site *reader = world_start(world, "r join=cloud");
	const struct claimant *claimant = federation_source_named(reader->federation, "far");
	const struct listener *listener = world_listen(world, "r", "far/T");

	site_set_cut(far, reader, true);
	world_run_for(world, 10 * SECOND);
	world_publish(world, "far", "far/T", "1");
	assert_int_equal(claimant->distance, DISTANCE_TUNNEL);
	site_set_cut(far, reader, false);
	world_run_for(world, 70 * SECOND);
	world_publish(world, "far", "far/T", "2");
	assert_int_equal(claimant->distance, DISTANCE_DIRECT);
	assert_true(g_str_has_suffix(listener_received(listener, "far/T"), "1 2"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		world_test(each_needed_update_leaves_the_plant_once),
		world_test(the_plant_reads_others_and_is_read_through_a_chain),
		world_test(a_relay_with_no_room_leaves_the_tunnel_to_carry_values),
		world_test(readers_reach_the_plant_through_another_source_when_its_seed_is_lost),
		world_test(the_plant_dials_its_readers_while_it_has_no_relay),
		world_test(the_plant_dials_a_reader_no_more_often_for_its_restarts),
		world_test(readers_find_the_plant_after_a_cut_and_after_restarts),
		world_test(a_tunnel_gives_way_to_a_path_that_has_healed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
