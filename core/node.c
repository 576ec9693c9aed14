#include "core/clients/subscription.h"
#include "core/experiments/experiments.h"
#include "core/forwarding/dependent.h"
#include "core/node_setup.h"

#define DEFAULT_STALE_AFTER (2 * SECOND)

void node_init(struct node *node, const struct node_kind *kind, const struct node_options *options,
               const struct node_host *host)
{
	*node = (struct node){
		.kind = kind,
		.host = *host,
		.options = *options,
		.stats.load.send_cost = options->send_cost,
		.items = name_index_new(),
		.clients = clients_new(),
		.sender = sender_new(),
	};
	TAILQ_INIT(&node->to_tidy);
	TAILQ_INIT(&node->links);
	node_enter_overlay(node, &(struct welcome){.stale_after = options->stale_after
	                                                                  ? options->stale_after
	                                                                  : DEFAULT_STALE_AFTER});
}

void node_enter_overlay(struct node *node, const struct welcome *welcome)
{
	struct membership *membership = &node->membership;

	membership->identity = welcome->identity;
	membership->epoch = welcome->epoch;
	membership->tagging = welcome->source_tags ? TAGGING_SOURCE : TAGGING_REPOSITORY;
	membership->stale_after = welcome->stale_after;
	membership->policy = experiments_choose_policy(&node->options, membership->tagging);
	node->stale_after =
		node->options.stale_after ? node->options.stale_after : welcome->stale_after;
	node->heartbeat_at = MIN(node->heartbeat_at, node->now + node_heartbeat_interval(node));
	node->clients->doubt_deadline = node->now;
}

void node_free(struct node *node)
{
	/* Closing a link gives others their turn, and a send may call one of the kind's hooks. */
	node->sender->free_at = NEVER;
	node->kind->clear(node);
	link_close_all(node);
	item_destroy_all(node);
	name_index_free(node->items);
	clients_free(node->clients);
	sender_free(node->sender);
	g_free(node);
}

static nanos heartbeat_deadline(const struct node *node)
{
	bool is_beating = !node->options.without_heartbeats && !TAILQ_EMPTY(&node->links);

	return is_beating ? node->heartbeat_at : NEVER;
}

void node_set_time(struct node *node, nanos now, nanos since_1970)
{
	nanos gap = now - node->now;
	bool stalled = heartbeat_deadline(node) != NEVER && gap > 2 * node_heartbeat_interval(node);

	node->now = now;
	node->since_1970 = since_1970;
	if (stalled)
		link_excuse_silence(node, gap);
	node->kind->time_passed(node, stalled);
}

nanos node_deadline(const struct node *node)
{
	nanos deadline = node->kind->deadline(node);

	deadline = nanos_earlier(deadline, heartbeat_deadline(node));
	deadline = nanos_earlier(deadline, item_tidy_deadline(node));
	deadline = nanos_earlier(deadline, subscription_doubt_deadline(node));
	return nanos_earlier(deadline, sender_deadline(node));
}

void node_run_timers(struct node *node)
{
	if (heartbeat_deadline(node) <= node->now) {
		node->heartbeat_at = node->now + node_heartbeat_interval(node);
		link_close_silent(node);
		node->kind->heartbeat(node);
	}
	if (node->kind->deadline(node) <= node->now)
		node->kind->run_timers(node);
	item_tidy_due(node);
	if (subscription_doubt_deadline(node) <= node->now)
		subscription_check_doubts(node);
	sender_run(node);
}

void node_measured_send_cost(struct node *node, nanos cost)
{
	if (!node->options.send_cost)
		node->stats.load.send_cost = cost;
}

struct node_stats node_stats(const struct node *node)
{
	struct node_stats stats = node->stats;

	stats.items = name_index_count(node->items);
	stats.load.lag = dependents_lag(node);
	return stats;
}

nanos node_stale_after(const struct node *node)
{
	return node->stale_after;
}

bool node_is_ready(const struct node *node)
{
	return node->membership.is_ready;
}

void node_each_item(const struct node *node,
                    bool (*visit)(void *context, struct span name, const struct reading *reading,
                                  bool is_vouched),
                    void *context)
{
	GHashTableIter items;
	gpointer key;

	g_hash_table_iter_init(&items, name_index_entries(node->items));
	while (g_hash_table_iter_next(&items, &key, NULL)) {
		const struct item *item = key;

		if (item->reading.value.kind != VALUE_ABSENT &&
		    !visit(context, item->name, &item->reading, item->bound != UNBOUNDED))
			return;
	}
}

void link_receive(struct link *link, const struct message *message)
{
	link->heard_at = link->node->now;
	if (link->dependent && dependent_receive(link->dependent, message))
		return;
	if (!link->node->kind->receive(link, message))
		link_fail(link, "it sent a message that was out of place");
}

void link_resume(struct link *link)
{
	link->is_paused = false;
	if (link->dependent)
		dependent_resume(link->dependent);
}
