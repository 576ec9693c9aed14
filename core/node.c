#include "common/span_table.h"
#include "core/clients/subscription.h"
#include "core/forwarding/dependent.h"
#include "core/item.h"
#include "core/link.h"

#define DEFAULT_STALE_AFTER (2 * SECOND)

void node_init(struct node *node, const struct role *role, const struct node_options *options,
               const struct node_host *host)
{
	*node = (struct node){
		.role = role,
		.host = *host,
		.options = *options,
		.stats.load.send_cost = options->send_cost,
		.items = name_index_new(),
		.channels = {span_table_new(NULL), span_table_new(NULL)},
	};
	TAILQ_INIT(&node->to_review);
	TAILQ_INIT(&node->doubted);
	TAILQ_INIT(&node->links);
	TAILQ_INIT(&node->parked);
	node_follow_stale_after(node,
	                        options->stale_after ? options->stale_after : DEFAULT_STALE_AFTER);
}

void node_follow_stale_after(struct node *node, nanos stale_after)
{
	node->overlay_stale_after = stale_after;
	node->stale_after = node->options.stale_after ? node->options.stale_after : stale_after;
	node->heartbeat_at = MIN(node->heartbeat_at, node->now + node_heartbeat_interval(node));
	node->doubt_deadline = node->now;
}

void node_free(struct node *node)
{
	/* Closing a link gives others their turn, and a send may call on the role. */
	node->sender_free_at = NEVER;
	node->role->clear(node);
	link_close_all(node);
	item_destroy_all(node);
	name_index_free(node->items);
	g_hash_table_unref(node->channels[CHANNEL_ITEM]);
	g_hash_table_unref(node->channels[CHANNEL_PATTERN]);
	send_queue_clear(&node->queue);
	send_queue_clear(&node->top_ups);
	g_free(node);
}

void node_log(const struct node *node, const char *format, ...)
{
	va_list arguments;

	if (!node->host.log)
		return;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);

	va_end(arguments);
	node->host.log(node->host.context, text);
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
	node->role->time_passed(node, stalled);
}

nanos node_deadline(const struct node *node)
{
	nanos deadline = node->role->deadline(node);

	deadline = nanos_earlier(deadline, heartbeat_deadline(node));
	deadline = nanos_earlier(deadline, item_review_deadline(node));
	deadline = nanos_earlier(deadline, subscription_doubt_deadline(node));
	return nanos_earlier(deadline, dependents_send_deadline(node));
}

void node_run_timers(struct node *node)
{
	if (heartbeat_deadline(node) <= node->now) {
		node->heartbeat_at = node->now + node_heartbeat_interval(node);
		link_close_silent(node);
		node->role->heartbeat(node);
	}
	if (node->role->deadline(node) <= node->now)
		node->role->run_timers(node);
	item_run_reviews(node);
	if (subscription_doubt_deadline(node) <= node->now)
		subscription_review_doubts(node);
	dependents_send_paced(node);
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
	return node->is_ready;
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
