/* What nodes send each other while no value changes. */
#include "core/link/link.h"
#include "tests/federation/world.h"
#include "tests/overlay/overlay.h"

enum { MINUTE = 60, MANY_SOURCES = 10 };

#define A "a source=a owns=a/ data=a"
#define B "b source=b owns=b/ join=a"
#define C "c source=c owns=c/ join=a"

/* Messages since this was last cleared. */
static struct {
	unsigned dials;
	unsigned claims;
	unsigned tunnels;
	unsigned heartbeats;
} tally;

static void count(struct world *world, const struct journey *journey)
{
	enum message_kind kind = journey->message->kind;

	if (strcmp(journey->from->address, "r") != 0)
		return;
	tally.dials += kind == MESSAGE_GREETING;
	tally.claims += kind == MESSAGE_CLAIM;
	tally.tunnels += kind == MESSAGE_TUNNEL;
}

/* Of all that the node sends in the next minute, with headers. */
static uint64_t bytes_a_second(struct world *world, const struct site *site)
{
	uint64_t before = site->node->stats.load.bytes_out;

	world_run_for(world, MINUTE * SECOND);
	return (site->node->stats.load.bytes_out - before) / MINUTE;
}

/* Bytes are counted once any site has a rate. */
static struct site *start_counting(struct world *world, const char *line)
{
	struct site *site = world_launch(world, line);

	site_set_uplink(site, 1e9);
	world_run_for(world, SECOND);
	return site;
}

static void assert_absence_is_cheap(struct world *world, const char *address, bool is_silent)
{
	start_counting(world, A);
	world_start(world, B);
	world_start(world, C);
	const struct site *reader = world_start(world, "r join=a");
	uint64_t idle = bytes_a_second(world, reader);

	if (is_silent)
		site_set_side(world_site(world, address), 1);
	else
		world_kill(world, address);
	world_run_for(world, MINUTE * SECOND);
	memset(&tally, 0, sizeof(tally));
	world->sent = count;
	assert_in_range(bytes_a_second(world, reader), 1, idle);
	assert_in_range(tally.dials, MINUTE / 2, MINUTE);
	assert_int_equal(tally.claims, 0);
	assert_int_equal(tally.tunnels, 0);
}

static void a_dead_seed_costs_no_more_than_an_idle_one(void **state)
{
	assert_absence_is_cheap(*state, "a", false);
}

static void a_dead_source_costs_no_more_than_an_idle_one(void **state)
{
	assert_absence_is_cheap(*state, "b", false);
}

static void a_silent_source_costs_no_more_than_an_idle_one(void **state)
{
	assert_absence_is_cheap(*state, "b", true);
}

static void a_lone_source_is_found_soon_after_an_hour_away(void **state)
{
	struct world *world = *state;

	world_start(world, "a source=a");
	world_start(world, "r join=a");
	const struct listener *listener = world_listen(world, "r", "X");

	world_kill(world, "a");
	world_run_for(world, SECOND * MINUTE * MINUTE);
	world_launch(world, "a source=a");
	world_run_for(world, 1500 * MILLISECOND);
	world_publish(world, "a", "X", "1");
	assert_string_equal(listener_latest(listener, "X"), "1");
}

static void a_source_that_another_node_has_found_is_dialled_at_once(void **state)
{
	struct world *world = *state;

	world_start(world, A);
	world_start(world, B);
	const struct site *reader = world_start(world, "r join=a");

	for (int i = 0; i < 5; i++) {
		world_kill(world, "a");
		world_run_for(world, MINUTE * SECOND);
		world_launch(world, A);
		world_run_for(world, 100 * MILLISECOND);
		assert_true(federation_source_named(reader->federation, "a")->membership->is_ready);
	}
}

static void count_heartbeats(struct world *world, const struct journey *journey)
{
	tally.heartbeats += journey->message->kind == MESSAGE_HEARTBEAT &&
	                    !strcmp(journey->from->address, "relay") &&
	                    !strcmp(journey->to->address, "r");
}

/* Each source has room for one dependent, and "relay" is the first to join it. */
static void one_heartbeat_serves_all_the_overlays_on_a_trunk(void **state)
{
	struct world *world = *state;

	world_start(world, "s0 source=s0 owns=s0/ degree=1");
	world_start(world, "relay join=s0");
	const struct site *reader = world_start(world, "r join=s0 degree=0");

	for (int i = 1; i < MANY_SOURCES; i++) {
		g_autofree char *line =
			g_strdup_printf("s%d source=s%d owns=s%d/ join=relay degree=1", i, i, i);

		world_start(world, line);
	}
	const struct listener *listener = world_listen(world, "r", "*");

	for (int i = 0; i < MANY_SOURCES; i++) {
		g_autofree char *source = g_strdup_printf("s%d", i);
		g_autofree char *item = g_strdup_printf("s%d/X", i);

		world_publish(world, source, item, "1");
		assert_string_equal(site_provider(reader, item), "relay");
	}
	memset(&tally, 0, sizeof(tally));
	world->sent = count_heartbeats;
	world_run_for(world, MINUTE * SECOND);
	assert_in_range(tally.heartbeats, 2 * MINUTE - 1, 2 * MINUTE + 1);

	/* A shared heartbeat must not vouch for a source that the relay has lost. */
	site_set_side(world_site(world, "s3"), 1);
	world_run_for(world, 2100 * MILLISECOND);
	for (int i = 0; i < MANY_SOURCES; i++) {
		g_autofree char *item = g_strdup_printf("s%d/X", i);

		assert_string_equal(listener_received(listener, item), i == 3 ? "1 NaN" : "1");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		world_test(a_dead_seed_costs_no_more_than_an_idle_one),
		world_test(a_dead_source_costs_no_more_than_an_idle_one),
		world_test(a_silent_source_costs_no_more_than_an_idle_one),
		world_test(a_lone_source_is_found_soon_after_an_hour_away),
		world_test(a_source_that_another_node_has_found_is_dialled_at_once),
		world_test(one_heartbeat_serves_all_the_overlays_on_a_trunk),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
