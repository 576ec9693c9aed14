/*
 * Seeded schedules of faults, under publishers and readers at every node. SEED=n replays one, and
 * SEEDS=n runs more.
 */
#include "tests/standby/fleet.h"
#include "tests/support/testing.h"

#define STEP (40 * MILLISECOND)
#define RECOVERY (12 * SECOND)

enum { REPOSITORIES = 3, NODES = BOXES + REPOSITORIES, FAULTS = 14 };

enum sabotage { NO_SABOTAGE, NOTHING_HELD_BACK, REVISIONS_IGNORED };

enum fault {
	KILL,
	STOP,
	FREEZE,
	ISOLATE,
	DEAFEN,
	SILENCE,
	CUT_FROM_ETCD,
	DEAFEN_TO_ETCD,
	ETCD_DOWN,
	REST,
	PAIR
};

struct schedule {
	struct fleet *fleet;
	GRand *random;
	unsigned boxes; /* that are in use */
	struct site *repositories[REPOSITORIES];
	struct user *users[NODES];
	nanos rests_until; /* publishers pause, so that stores get their values */
};

static unsigned pick(const struct schedule *schedule, unsigned count)
{
	return g_rand_int_range(schedule->random, 0, (gint32)count);
}

static struct site *site_of(const struct schedule *schedule, unsigned node)
{
	struct site *site = node < BOXES ? schedule->fleet->boxes[node].site
	                                 : schedule->repositories[node - BOXES];

	return site && !site->is_dead ? site : NULL;
}

/* A reader that comes back to the same process still must not go back. */
static struct user *user_at(struct schedule *schedule, unsigned node)
{
	struct site *site = site_of(schedule, node);
	struct user *former = schedule->users[node];

	if (!site || site->is_frozen)
		return NULL;
	if (former && former->session)
		return former;
	struct user *user = schedule->users[node] = user_new(schedule->fleet, site);

	if (former && former->site == site)
		memcpy(user->last, former->last, sizeof(user->last));
	g_ptr_array_remove(schedule->fleet->users, former);
	user_subscribe(user, node % 2 ? "h*" : "h*@3");
	return user;
}

/*
 * Each node's publisher has an item of its own, as writes that take different ways may overtake
 * each other. It waits for its replies, so a connection that ends leaves at most one in doubt.
 */
static void run_for(struct schedule *schedule, nanos duration)
{
	struct fleet *fleet = schedule->fleet;

	for (nanos end = fleet_now(fleet) + duration; fleet_now(fleet) < end;) {
		for (unsigned node = 0; node < NODES; node++) {
			struct user *user = user_at(schedule, node);

			if (user && fleet_now(fleet) >= schedule->rests_until &&
			    session_is_idle(user->session))
				user_exchange(user, node);
		}
		fleet_run_for(fleet, 1 + pick(schedule, STEP));
	}
}

static void note(const struct schedule *schedule, const char *fault, const struct box *box)
{
	g_string_append_printf(schedule->fleet->log, "%.3f -- %s %s\n",
	                       nanos_to_seconds(fleet_now(schedule->fleet)), fault,
	                       box ? box->address : "");
}

static void heal(struct schedule *schedule)
{
	struct fleet *fleet = schedule->fleet;

	note(schedule, "heal", NULL);
	fleet->is_etcd_down = false;
	for (struct box *box = fleet->boxes; box < fleet->boxes + schedule->boxes; box++) {
		box->is_cut_from_etcd = box->is_deaf_to_etcd = false;
		if (!box_is_running(box))
			box_start(box, false);
		site_set_frozen(box->site, false);
	}
	for (unsigned a = 0; a < NODES; a++)
		for (unsigned b = 0; b < NODES; b++)
			if (site_of(schedule, a) && site_of(schedule, b))
				site_set_deaf(site_of(schedule, a), site_of(schedule, b), false);
}

static void set_cut_off(struct schedule *schedule, struct box *box, bool cannot_hear,
                        bool is_unheard)
{
	box->is_cut_from_etcd |= is_unheard;
	box->is_deaf_to_etcd |= cannot_hear;
	for (unsigned node = 0; node < NODES; node++) {
		struct site *other = site_of(schedule, node);

		if (other && cannot_hear)
			site_set_deaf(box->site, other, true);
		if (other && is_unheard)
			site_set_deaf(other, box->site, true);
	}
}

static void strike_pair(struct schedule *schedule, struct box *box, struct box *other)
{
	unsigned choice = pick(schedule, 3);

	note(schedule, (const char *[]){"reset", "deafen", "cut"}[choice], box);
	note(schedule, "with", other);
	if (choice == 0)
		site_reset_links(box->site, other->site);
	else if (choice == 1)
		site_set_deaf(box->site, other->site, true);
	else
		site_set_cut(box->site, other->site, true);
}

static void inflict(struct schedule *schedule, enum fault fault, struct box *box, struct box *other)
{
	switch (fault) {
	case KILL:
		box_kill(box);
		break;
	case STOP:
		if (!box->site->is_frozen)
			box_stop(box);
		break;
	case FREEZE:
		site_set_frozen(box->site, !box->site->is_frozen);
		break;
	case ISOLATE:
	case DEAFEN:
	case SILENCE:
		set_cut_off(schedule, box, fault != SILENCE, fault != DEAFEN);
		break;
	case CUT_FROM_ETCD:
		box->is_cut_from_etcd = true;
		break;
	case DEAFEN_TO_ETCD:
		box->is_deaf_to_etcd = true;
		break;
	case ETCD_DOWN:
		schedule->fleet->is_etcd_down = true;
		break;
	case REST:
		schedule->rests_until = fleet_now(schedule->fleet) + 6 * SECOND;
		break;
	case PAIR:
		if (other != box && box_is_running(other))
			strike_pair(schedule, box, other);
		break;
	}
}

static void strike(struct schedule *schedule)
{
	static const char *const names[] = {
		"kill",          "stop",           "freeze",    "isolate", "deafen", "silence",
		"cut from etcd", "deafen to etcd", "etcd down", "rest",    "pair"};
	struct fleet *fleet = schedule->fleet;
	struct box *other = &fleet->boxes[pick(schedule, schedule->boxes)];
	struct box *box = pick(schedule, 2) ? fleet_leader(fleet)
	                                    : &fleet->boxes[pick(schedule, schedule->boxes)];
	/* PAIR stands for several faults, so it is drawn twice as often as the others. */
	unsigned draw = pick(schedule, PAIR + 2);
	enum fault fault = MIN(draw, PAIR);

	if (box_is_running(box)) {
		note(schedule, names[fault], box);
		inflict(schedule, fault, box, other);
	} else {
		note(schedule, "start", box);
		box_start(box, false);
	}
}

/* Once all is healed, every node takes writes, and every reader has the latest of each item. */
static void check_recovery(struct schedule *schedule)
{
	struct fleet *fleet = schedule->fleet;
	struct history *history = &fleet->history;

	heal(schedule);
	run_for(schedule, RECOVERY / 2);
	heal(schedule);
	run_for(schedule, RECOVERY);
	int64_t recent = history->last_number;

	run_for(schedule, SECOND);
	fleet_run_for(fleet, SECOND);
	for (unsigned node = 0; node < NODES; node++) {
		if (!site_of(schedule, node))
			continue;
		if (history->known[node] <= recent || !node_is_ready(site_of(schedule, node)->node))
			history_violate(history, "node %u has not recovered", node);
		for (unsigned item = 0; item < NODES; item++) {
			const char name[] = {'h', (char)('0' + item), '\0'};
			int64_t number =
				g_ascii_strtoll(user_value(schedule->users[node], name), NULL, 10);

			if (number + 3 < history->known[item])
				history_violate(history, "node %u has %s at %ld, not %ld", node,
				                name, number, history->known[item]);
		}
	}
}

static void start(struct schedule *schedule)
{
	struct fleet *fleet = schedule->fleet;

	fleet->degree = 1 + pick(schedule, 3);
	fleet->delay = (nanos[]){1, 1, 5, 40}[pick(schedule, 4)] * MILLISECOND;
	schedule->boxes = 2 + pick(schedule, 2);
	heal(schedule);
	for (unsigned i = 0; i < REPOSITORIES; i++)
		schedule->repositories[i] = fleet_add_repository(fleet, i % 2 ? "a" : "b");
	fleet_run_for(fleet, 4 * SECOND);
	run_for(schedule, SECOND);
}

/* Returns the first violation, or NULL. */
static char *run_schedule(uint32_t seed, enum sabotage sabotage)
{
	struct schedule schedule = {fleet_new(seed), .random = g_rand_new_with_seed(seed)};
	struct fleet *fleet = schedule.fleet;

	fleet->is_unfenced = sabotage == NOTHING_HELD_BACK;
	fleet->etcd.ignores_revisions = sabotage == REVISIONS_IGNORED;
	start(&schedule);
	for (unsigned i = 0; i < FAULTS && !fleet->history.violation; i++) {
		if (pick(&schedule, 4) == 0)
			heal(&schedule);
		else
			strike(&schedule);
		run_for(&schedule,
		        (nanos[]){10, 300, 1500, 4000}[pick(&schedule, 4)] * MILLISECOND);
	}
	if (sabotage == NO_SABOTAGE && !fleet->history.violation)
		check_recovery(&schedule);
	char *violation = g_steal_pointer(&fleet->history.violation);

	if (g_getenv("SEED"))
		g_print("%s", fleet->log->str);
	g_rand_free(schedule.random);
	fleet_free(fleet);
	return violation;
}

static void no_schedule_loses_a_value_or_takes_a_reader_back(void **state)
{
	uint32_t first = setting("SEED", 1), count = setting("SEEDS", g_getenv("SEED") ? 1 : 30);
	unsigned failures = 0;

	for (uint32_t seed = first; seed < first + count; seed++) {
		g_autofree char *violation = run_schedule(seed, NO_SABOTAGE);

		if (violation)
			print_error("SEED=%u: %s\n", seed, violation);
		failures += violation != NULL;
	}
	assert_int_equal(failures, 0);
}

static void assert_caught(enum sabotage sabotage)
{
	if (g_getenv("SEED"))
		skip();
	for (uint32_t seed = 1; seed <= 30; seed++) {
		g_autofree char *violation = run_schedule(seed, sabotage);

		if (violation) {
			print_message("seed %u shows it: %s\n", seed, violation);
			return;
		}
	}
	fail_msg("no schedule showed the fault");
}

static void the_check_fails_if_a_leader_does_not_wait_for_its_standbys(void **state)
{
	assert_caught(NOTHING_HELD_BACK);
}

static void the_check_fails_if_a_former_leader_can_write_the_roster(void **state)
{
	assert_caught(REVISIONS_IGNORED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_schedule_loses_a_value_or_takes_a_reader_back),
		cmocka_unit_test(the_check_fails_if_a_leader_does_not_wait_for_its_standbys),
		cmocka_unit_test(the_check_fails_if_a_former_leader_can_write_the_roster),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
