#include "tests/overlay/play.h"

#include "core/forwarding/feed.h"
#include "tests/overlay/feeds.h"
#include "tests/support/testing.h"

enum { ITEMS = 3, MOST_REPOSITORIES = 8, ROUNDS = 4, MOVES_PER_ROUND = 120 };

/* --stale-after, and the time that a second fault can hide the news of the first. */
#define LONGEST_LIE (3750 * MILLISECOND)
#define TIME_TO_HEAL (4 * SECOND)

static const char *const items[] = {"A", "B", "C", NULL};
/*
 * With several sources, these two items have sources of their own at times. `handed_over` moves
 * to or from the first source between rounds. `transient` has no value while the first source owns
 * it, so its own source may come and go while some nodes cannot be told.
 */
static const char *const handed_over = "B", *const transient = "C";
static const char *const tolerances[] = {"0", "0.02", "0.03", "0.05", "0.1", "0.25", "2%", "15%"};

struct play {
	struct overlay *overlay;
	struct play_rules rules;
	struct coverage *coverage;
	GPtrArray *leaving;
	struct feeds *feeds; /* or NULL */
	int cents[ITEMS];
};

static int below(const struct play *play, size_t limit)
{
	return overlay_random(play->overlay, limit);
}

static void run_until(struct play *play, nanos end)
{
	struct overlay *overlay = play->overlay;

	while (network_step(overlay->network, end)) {
		overlay_check_shape(overlay, items);
		for (guint i = play->leaving->len; i-- > 0;) {
			struct site *site = play->leaving->pdata[i];

			if (!site->is_dead && !site->is_frozen &&
			    federation_has_left(site->federation))
				overlay_kill(overlay, g_ptr_array_remove_index(play->leaving, i));
		}
	}
}

/* The oracle goes first, so that its history has each value before any client does. */
static void run_with_feeds(struct play *play, nanos end)
{
	while (network_now(play->overlay->network) < end) {
		nanos time = MIN(end, feeds_deadline(play->feeds));

		run_until(play, time - 1);
		feeds_foresee(play->feeds, time);
		run_until(play, time);
		feeds_catch_up(play->feeds);
	}
}

static void run_for(struct play *play, nanos duration)
{
	(play->feeds ? run_with_feeds : run_until)(play,
	                                           network_now(play->overlay->network) + duration);
}

static void restart_source(struct play *play, const struct site *dead)
{
	if (dead != play->overlay->source) {
		overlay_start_other_source(play->overlay, dead->owner);
		play->coverage->sources_restarted++;
		return;
	}
	overlay_start_source(play->overlay);
	if (play->feeds)
		feeds_meet_source(play->feeds);
}

static void kill_site(struct play *play, struct site *site)
{
	if (play->feeds && site == play->overlay->source)
		feeds_lose_source(play->feeds);
	overlay_kill(play->overlay, site);
}

static struct site *any_site(struct play *play)
{
	g_autoptr(GPtrArray) sites = overlay_sites(play->overlay);

	return sites->pdata[below(play, sites->len)];
}

static struct site *any_source(struct play *play)
{
	return play->rules.has_several_sources
	               ? overlay_owner(play->overlay, items[below(play, ITEMS)])
	               : play->overlay->source;
}

static bool is_running(const struct site *site)
{
	return !site->is_dead && !site->is_frozen;
}

static bool can_publish(const struct play *play, const char *item)
{
	const struct site *owner = overlay_owner(play->overlay, item);

	if (play->rules.has_several_sources && g_str_equal(item, transient) &&
	    owner == play->overlay->source)
		return false;
	return is_running(owner) && federation_knows_owners(owner->federation);
}

static void publish(struct play *play)
{
	static const char *const oddities[] = {"nan", "0", "1e30"};
	int item = below(play, ITEMS);
	int reach = below(play, 10) ? 4 : 60;

	if (!can_publish(play, items[item]))
		return;
	play->cents[item] += below(play, 2 * reach + 1) - reach;
	g_autofree char *text = g_strdup_printf("%de-2", play->cents[item]);

	overlay_publish(play->overlay, items[item],
	                below(play, 40) ? text : oddities[below(play, 3)]);
}

/* Each move has an instant of its own, so that the oracle can tell which came first. */
static void feed(struct play *play)
{
	for (int count = 1 + below(play, 3); count > 0; count--) {
		run_for(play, (1 + below(play, below(play, 8) ? 20 : 700)) * MILLISECOND);
		feeds_make_move(play->feeds);
	}
}

static char *any_channel(struct play *play)
{
	static const char *const fed[] = {TOTAL, "t0", "t3@20", "*"};

	if (play->feeds && below(play, 4))
		return g_strdup(fed[below(play, G_N_ELEMENTS(fed))]);
	if (play->rules.has_tuple && below(play, 4))
		return g_strdup_printf(TUPLE "@%s",
		                       tolerances[below(play, G_N_ELEMENTS(tolerances))]);
	return g_strdup_printf("%s@%s", below(play, 12) ? items[below(play, ITEMS)] : "*",
	                       tolerances[below(play, G_N_ELEMENTS(tolerances))]);
}

/* A source that has just started may have heard of no owner but the one that it joined through. */
static bool can_subscribe(const struct site *site)
{
	return is_running(site) && site_owner_name(site, items[0]);
}

static void add_client(struct play *play)
{
	struct site *site = any_site(play);
	g_autofree char *channel = any_channel(play);

	if (can_subscribe(site))
		client_subscribe(client_new(play->overlay, site), channel);
}

static void stir_client(struct play *play)
{
	const GPtrArray *clients = play->overlay->clients;
	struct client *client = clients->len ? clients->pdata[below(play, clients->len)] : NULL;
	g_autofree char *channel = any_channel(play);
	int choice = below(play, 6);

	if (!client || !can_subscribe(client->site))
		return;
	if (choice < 3) {
		client_free(client);
	} else if (choice == 3) {
		client_subscribe(client, channel);
	} else if (choice == 4) {
		client_unsubscribe(client, channel);
	} else {
		client->is_slow = !client->is_slow;
		site_enter(client->site);
		subscriber_resume(&client->subscriber);
	}
}

static void add_repository(struct play *play)
{
	const GPtrArray *sites = play->overlay->repositories;
	guint degree = 1 + below(play, 3);
	guint living = 0;

	for (guint i = 0; i < sites->len; i++)
		living += !((struct site *)sites->pdata[i])->is_dead;
	if (living < MOST_REPOSITORIES)
		overlay_start_repository(play->overlay, degree);
}

static void dismiss_repository(struct play *play)
{
	struct site *site = any_site(play);

	if (site->source || !is_running(site) || g_ptr_array_find(play->leaving, site, NULL))
		return;
	site_enter(site);
	federation_leave(site->federation);
	g_ptr_array_add(play->leaving, site);
}

static void choke(struct play *play)
{
	struct site *from = any_site(play);
	struct site *to = any_site(play);

	if (!play->overlay->forbids_nan)
		site_set_choked(from, to, below(play, 3));
}

static void inflict_fault(struct play *play)
{
	struct site *site = any_site(play);
	struct site *other = any_site(play);
	int choice = below(play, 5);
	/* The oracle cannot tell when a frozen source's timers run, so it is killed instead. */
	bool may_freeze = site != play->overlay->source || !play->feeds;

	if (site->is_dead && site->source)
		restart_source(play, site);
	else if (site->is_dead)
		add_repository(play);
	else if (choice == 0 || (choice == 1 && !may_freeze))
		kill_site(play, site);
	else if (choice == 1)
		site_set_frozen(site, !site->is_frozen);
	else if (choice == 2)
		site_set_side(site, below(play, 2));
	else
		site_set_cut(site, other, below(play, 3));
	run_for(play, below(play, 1500) * MILLISECOND);
}

/* Mostly breaks a link to a source, while news is on its way. */
static void break_link(struct play *play)
{
	struct site *site = any_site(play);
	struct site *other = below(play, 4) ? any_source(play) : any_site(play);
	bool is_cut = below(play, 3) == 0;

	if (is_cut)
		site_set_cut(site, other, true);
	for (int count = below(play, 4); count > 0; count--) {
		publish(play);
		stir_client(play);
		run_for(play, below(play, is_cut ? 1500 : 10) * MILLISECOND);
	}
	if (!is_cut || below(play, 2))
		site_reset_links(site, other);
	if (is_cut)
		site_set_cut(site, other, false);
}

static void narrow_uplink(struct play *play)
{
	site_set_uplink(any_site(play), 8000 << below(play, 4));
}

/* A source is stopped first, and then some node must find that it is away. */
static void move_ownership(struct play *play, const char *prefix)
{
	struct overlay *overlay = play->overlay;
	struct site *owner = overlay_owner(overlay, prefix), *site = any_site(play);

	if (owner == overlay->source) {
		overlay_start_other_source(overlay, prefix);
		play->coverage->sources_joined++;
	} else if (!owner->is_dead) {
		overlay_kill(overlay, owner);
	} else if (is_running(site)) {
		play->coverage->sources_retired += overlay_retire(overlay, owner, site);
	}
}

static void make_move(struct play *play)
{
	static const struct {
		int share;
		void (*make)(struct play *play);
	} moves[] = {{55, publish},       {14, add_client},        {16, stir_client}, {6, choke},
	             {3, add_repository}, {2, dismiss_repository}, {4, inflict_fault}};
	int choice = below(play, play->rules.has_faults ? 100 : 96);
	size_t move = 0;

	while ((choice -= moves[move].share) >= 0)
		move++;
	(play->feeds && moves[move].make == publish && below(play, 4) ? feed
	                                                              : moves[move].make)(play);
	if (play->rules.has_thin_uplinks && below(play, 20) == 0)
		narrow_uplink(play);
	if (play->rules.has_breaks && below(play, 12) == 0)
		break_link(play);
	if (play->rules.has_several_sources && below(play, 40) == 0)
		move_ownership(play, transient);
	run_for(play, below(play, below(play, 30) ? 8 : 1200) * MILLISECOND);
	overlay_check_honesty(play->overlay, LONGEST_LIE);
}

static void heal(struct play *play)
{
	struct overlay *overlay = play->overlay;

	if (overlay->source->is_dead)
		restart_source(play, overlay->source);
	for (guint i = overlay->other_sources->len; i-- > 0;)
		if (((struct site *)overlay->other_sources->pdata[i])->is_dead)
			restart_source(play, overlay->other_sources->pdata[i]);
	g_autoptr(GPtrArray) sites = overlay_sites(play->overlay);

	for (guint i = 0; i < sites->len; i++) {
		site_set_frozen(sites->pdata[i], false);
		site_set_side(sites->pdata[i], 0);
		for (guint j = 0; j < sites->len; j++) {
			site_set_cut(sites->pdata[i], sites->pdata[j], false);
			site_set_choked(sites->pdata[i], sites->pdata[j], false);
		}
	}
	for (guint i = 0; i < overlay->clients->len; i++) {
		struct client *client = overlay->clients->pdata[i];

		client->is_slow = false;
		site_enter(client->site);
		subscriber_resume(&client->subscriber);
	}
}

static bool has_something_to_send(const struct site *site)
{
	const struct link *link;

	TAILQ_FOREACH(link, &site->node->links, entry) {
		const struct dependent *dependent = link->dependent;
		size_t feeds =
			dependent ? dependent->queue.count + dependent->first_values.count : 0;

		if (!site->is_dead && !link_is_broken(link) && link->pending.length + feeds > 0)
			return true;
	}
	return false;
}

/* A link that keeps a pace can have something waiting while nothing is in flight. */
static void drain(struct play *play)
{
	struct overlay *overlay = play->overlay;
	g_autoptr(GPtrArray) sites = overlay_sites(play->overlay);
	nanos limit = network_now(overlay->network) + TIME_TO_HEAL;
	bool is_waiting;

	do {
		overlay_drain(overlay);
		is_waiting = false;
		for (guint i = 0; i < sites->len; i++)
			is_waiting |= has_something_to_send(sites->pdata[i]);
	} while (is_waiting && network_now(overlay->network) < limit);
}

/* A missed update shows only when the value comes to rest in the wrong place, so try many. */
static void check_settled(struct play *play)
{
	const GPtrArray *clients = play->overlay->clients;

	for (int i = 0; i < 25; i++) {
		drain(play);
		if (play->feeds)
			feeds_catch_up(play->feeds);
		for (guint j = 0; j < clients->len; j++)
			client_expect_matches(clients->pdata[j]);
		overlay_check_degrees(play->overlay, items);
		overlay_check_promise(play->overlay);
		publish(play);
	}
}

/* An item whose publisher was cut off last of all has yet to go NaN, and then to be forgotten. */
static void settle_feeds(struct play *play)
{
	nanos healed_at = network_now(play->overlay->network);

	run_for(play, STALE_AFTER + FORGET_AFTER);
	feeds_check_patterns(play->feeds, healed_at);
}

/* Readers carry on meanwhile, and then the item is published at its new owner. */
static void hand_over(struct play *play)
{
	const struct site *former = overlay_owner(play->overlay, handed_over);

	for (int tries = 0; tries < 100 && overlay_owner(play->overlay, handed_over) == former;
	     tries++) {
		move_ownership(play, handed_over);
		add_client(play);
		stir_client(play);
		run_for(play, below(play, 30) * MILLISECOND);
	}
	heal(play);
	run_for(play, TIME_TO_HEAL);
	check_settled(play);
}

static void play_round(struct play *play)
{
	for (int move = 0; move < MOVES_PER_ROUND; move++)
		make_move(play);
	/* A break comes last, so that no later update makes up for one that it loses. */
	if (play->rules.has_breaks)
		break_link(play);
	heal(play);
	run_for(play, TIME_TO_HEAL);
	if (play->feeds)
		settle_feeds(play);
	check_settled(play);
	if (play->rules.has_several_sources && below(play, 2))
		hand_over(play);
}

static struct source_options options_for(struct play_rules rules)
{
	GRand *random = g_rand_new_with_seed(rules.seed);
	struct source_options options = {
		.tagging = rules.seed & 1,
		.layout = {.kind = rules.seed >> 1 & 1, .cooperation = g_rand_boolean(random)},
		.node.naive_filter = rules.has_naive_filter,
	};

	options.node.degree = g_rand_int_range(random, 1, 4);
	options.node.queue = g_rand_int_range(random, 0, QUEUE_LINECUTTING + 1);
	options.node.send_cost = g_rand_boolean(random) ? 0 : 3 * MILLISECOND;
	g_rand_free(random);
	/* With so little, most jobs wait, and other things happen before they run. */
	options.node.work_budget = rules.is_sliced ? WORK_STEP : 0;
	return options;
}

char *play(struct play_rules rules, struct coverage *coverage)
{
	struct overlay *overlay = overlay_new(options_for(rules), rules.seed);
	struct play play = {
		.overlay = overlay,
		.rules = rules,
		.coverage = coverage,
		.leaving = g_ptr_array_new(),
		.cents = {0, 100, -1000},
	};

	coverage_start(overlay, coverage);
	overlay->forbids_nan = rules.is_calm;
	overlay->records_tuple = rules.has_tuple;
	overlay->longest_delay = (1 + below(&play, 20)) * MILLISECOND;
	if (rules.has_several_sources) {
		overlay_start_other_source(overlay, handed_over);
		overlay_start_other_source(overlay, transient);
	}
	for (int count = 2 + below(&play, 5); count > 0; count--)
		add_repository(&play);
	play.feeds = rules.has_feeds ? feeds_new(overlay, coverage) : NULL;
	for (int round = 0; round < ROUNDS && !overlay->violation; round++)
		play_round(&play);
	coverage_stop(overlay);
	g_clear_pointer(&play.feeds, feeds_free);

	char *violation = g_steal_pointer(&overlay->violation);

	overlay_free(overlay);
	g_ptr_array_unref(play.leaving);
	return violation;
}

struct coverage play_all(struct play_rules rules, uint32_t default_seeds)
{
	uint32_t first = setting("FIRST_SEED", 0), count = setting("SEEDS", default_seeds);
	struct coverage coverage = {0};
	int failures = 0;

	for (rules.seed = first; rules.seed < first + count; rules.seed++) {
		g_autofree char *violation = play(rules, &coverage);

		if (violation && failures++ < 10)
			print_error("seed %u: %s\n", rules.seed, violation);
	}
	assert_int_equal(failures, 0);
	return coverage;
}
