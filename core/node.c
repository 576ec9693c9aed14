#include "core/clients/check.h"
#include "core/clients/match.h"
#include "core/clients/meter.h"
#include "core/experiments/experiments.h"
#include "core/forwarding/dependent.h"
#include "core/forwarding/heartbeat.h"
#include "core/link/lanes.h"
#include "core/link/uplink.h"
#include "core/node_setup.h"

#define DEFAULT_STALE_AFTER (2 * SECOND)

/* About the bytes that an update takes on a busy link, with its share of the headers. */
enum { UPDATE_SIZE = 10 };

struct node *node_new(const struct node_options *options, const struct node_host *host)
{
	struct node *node = g_new(struct node, 1);

	*node = (struct node){
		.host = *host,
		.options = *options,
		.stats.load.send_cost = options->send_cost,
		.stale_after = options->stale_after ? options->stale_after : DEFAULT_STALE_AFTER,
		.policy = experiments_choose_policy(options, TAGGING_REPOSITORY),
		.clients = clients_new(node),
		.meter = meter_new(options),
		.sender = sender_new(),
		.uplink = uplink_new(options->bandwidth),
	};
	work_init(&node->work, options->work_budget);
	TAILQ_INIT(&node->memberships);
	TAILQ_INIT(&node->trunks);
	TAILQ_INIT(&node->links);
	return node;
}

void node_add_membership(struct node *node, struct membership *membership,
                         const struct membership_kind *kind)
{
	*membership = (struct membership){.kind = kind, .node = node, .policy = node->policy};
	TAILQ_INIT(&membership->to_tidy);
	TAILQ_INSERT_TAIL(&node->memberships, membership, entry);
}

void node_enter_overlay(struct membership *membership, const struct welcome *welcome)
{
	const struct node *node = membership->node;

	membership->identity = welcome->identity;
	membership->epoch = welcome->epoch;
	membership->tagging = welcome->source_tags ? TAGGING_SOURCE : TAGGING_REPOSITORY;
	membership->policy = experiments_choose_policy(&node->options, membership->tagging);
}

void node_set_stale_after(struct node *node, nanos stale_after)
{
	node->stale_after = stale_after;
	node->tick_at = MIN(node->tick_at, node->now + node_tick_interval(node));
	node->clients->doubt_deadline = node->now;
}

static void free_memberships(struct node *node)
{
	struct membership *membership;

	TAILQ_FOREACH(membership, &node->memberships, entry)
		if (membership->kind->unsubscribe)
			membership->kind->unsubscribe(membership);
	/* The newest is cleared first, as it may subscribe to the items of an older one. */
	TAILQ_FOREACH_REVERSE(membership, &node->memberships, membership_list, entry)
		membership->kind->clear(membership);
	TAILQ_FOREACH(membership, &node->memberships, entry)
		link_close_all(membership, NULL);
	work_finish(&node->work);
	while ((membership = TAILQ_FIRST(&node->memberships))) {
		TAILQ_REMOVE(&node->memberships, membership, entry);
		item_destroy_all(membership);
		g_free(membership);
	}
}

void node_free(struct node *node)
{
	struct node_service *publishing = g_steal_pointer(&node->publishing);
	struct trunk *trunk;

	/*
	 * Closing a link lets others send, and a send may call a membership that has been cleared.
	 */
	node->sender->free_at = NEVER;
	work_finish(&node->work);
	channels_end_refusals(node, NEVER);
	TAILQ_FOREACH(trunk, &node->trunks, entry)
		trunk_hang_up(trunk);
	if (publishing)
		publishing->free(publishing);
	free_memberships(node);
	while (!TAILQ_EMPTY(&node->trunks))
		trunk_free(TAILQ_FIRST(&node->trunks));
	clients_free(node->clients);
	g_queue_clear_full(&node->events, g_free);
	meter_free(node->meter);
	sender_free(node->sender);
	uplink_free(node->uplink);
	g_free(node->name);
	g_free(node);
}

static nanos tick_deadline(const struct node *node)
{
	bool is_ticking = !node->options.without_heartbeats && !TAILQ_EMPTY(&node->trunks);

	return is_ticking ? node->tick_at : NEVER;
}

void node_set_time(struct node *node, nanos now, nanos since_1970)
{
	nanos gap = now - node->now;
	bool stalled = tick_deadline(node) != NEVER && gap > 2 * node_tick_interval(node);
	struct membership *membership;

	/* The counts have stood still since the node was last told the time. */
	if (now >= node->snapshots.next_at)
		load_snapshots_add(&node->snapshots, &node->stats.load,
		                   MAX(node->now, now - RATE_WINDOW));
	node->now = now;
	node->since_1970 = since_1970;
	if (now >= node->meter->scans_at)
		meter_scan(node);
	if (stalled)
		trunks_excuse_silence(node, gap);
	TAILQ_FOREACH(membership, &node->memberships, entry)
		if (membership->kind->time_passed)
			membership->kind->time_passed(membership, stalled);
}

nanos node_deadline(const struct node *node)
{
	nanos deadline = tick_deadline(node);
	const struct membership *membership;

	TAILQ_FOREACH(membership, &node->memberships, entry) {
		deadline = nanos_earlier(deadline, membership->kind->deadline(membership));
		deadline = nanos_earlier(deadline, item_tidy_deadline(membership));
	}
	deadline = nanos_earlier(deadline, heartbeats_deadline(node));
	deadline = nanos_earlier(deadline, subscription_doubt_deadline(node));
	if (node->publishing)
		deadline = nanos_earlier(deadline, node->publishing->deadline(node->publishing));
	deadline = nanos_earlier(deadline, work_deadline(&node->work));
	return nanos_earlier(deadline, sender_deadline(node));
}

static bool tidy_some(struct job *job)
{
	struct membership *membership = OWNER_OF(job, struct membership, tidying);
	struct work *work = &membership->node->work;

	for (struct item *item; work_remains(work); work_charge(work, WORK_STEP)) {
		if (!(item = item_take_untidy(membership)))
			return true;
		watches_tidy(item);
		membership->kind->tidy_item(item);
	}
	return false;
}

void node_run_timers(struct node *node)
{
	struct membership *membership;

	if (tick_deadline(node) <= node->now) {
		node->tick_at = node->now + node_tick_interval(node);
		trunks_break_silent(node);
		trunks_measure_traffic(node);
		TAILQ_FOREACH(membership, &node->memberships, entry)
			if (membership->kind->tick)
				membership->kind->tick(membership);
	}
	TAILQ_FOREACH(membership, &node->memberships, entry)
		if (membership->kind->deadline(membership) <= node->now)
			membership->kind->run_timers(membership);
	TAILQ_FOREACH(membership, &node->memberships, entry)
		if (item_tidy_deadline(membership) <= node->now)
			job_start(&node->work, &membership->tidying, tidy_some);
	if (subscription_doubt_deadline(node) <= node->now)
		subscription_check_doubts(node);
	work_run(&node->work, node->now);
	sender_run(node);
	if (node->publishing)
		node->publishing->run_timers(node->publishing);
	heartbeats_run(node);
}

void node_end_turn(struct node *node)
{
	node->uplink->turn++;
	work_end_turn(&node->work);
}

void node_measured_send_cost(struct node *node, nanos cost)
{
	if (!node->options.send_cost)
		node->stats.load.send_cost = cost;
}

struct rates node_rates(const struct node *node)
{
	return load_snapshots_rates(&node->snapshots, &node->stats.load, node->now);
}

static uint64_t link_use(const struct node *node)
{
	double uplink = uplink_rate(node), use = trunks_highest_use(node);

	if (uplink > 0)
		use = MAX(use, node_rates(node).bytes_out / uplink);
	return (uint64_t)(100 * MIN(use, 1) + 0.5);
}

struct node_stats node_stats(const struct node *node)
{
	struct node_stats stats = node->stats;

	dependents_complete_stats(node, &stats);
	meter_read(node, &stats);
	stats.load.subscriptions -= node->clients->observing;
	stats.load.link_use = link_use(node);
	stats.load.slowest_link = (uint64_t)trunks_slowest_rate(node);
	stats.load.uplink = (uint64_t)uplink_rate(node);
	if (stats.load.uplink > 0 && !node->options.send_cost)
		stats.load.send_cost =
			MAX(stats.load.send_cost, UPDATE_SIZE * SECOND / (nanos)stats.load.uplink);
	return stats;
}

nanos node_stale_after(const struct node *node)
{
	return node->stale_after;
}

bool node_is_ready(const struct node *node)
{
	return node->router->is_ready(node->router);
}

bool node_visit_some(const struct node *node, struct item_walk *walk, item_visitor *visit,
                     void *context)
{
	if (!walk->membership)
		walk->membership = TAILQ_FIRST(&node->memberships);
	if (walk->membership && !item_visit_some(walk->membership, &walk->table, visit, context))
		*walk = (struct item_walk){TAILQ_NEXT(walk->membership, entry), {0}};
	return walk->membership;
}
