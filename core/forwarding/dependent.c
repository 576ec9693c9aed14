#include "core/forwarding/dependent.h"

#include "common/span_table.h"
#include "core/forwarding/feed.h"
#include "core/forwarding/overload.h"

void dependent_attach(struct link *link)
{
	link->dependent = g_new0(struct dependent, 1);
	link->dependent->link = link;
	link->dependent->feeds = span_table_new(NULL);
}

static void review_feed(gpointer name, gpointer feed, gpointer unused)
{
	(void)name;
	(void)unused;
	feed_review(feed, 0);
}

/* The layout keeps to the degree, but a newcomer can arrive before the one whose place it takes. */
static void admit_parked(struct node *node)
{
	struct node_stats *stats = &node->stats;

	while (stats->dependents < node->options.degree && !TAILQ_EMPTY(&node->parked)) {
		struct dependent *dependent = TAILQ_FIRST(&node->parked);

		TAILQ_REMOVE(&node->parked, dependent, parked);
		dependent->is_admitted = true;
		stats->dependents++;
		stats->most_dependents = MAX(stats->most_dependents, stats->dependents);
		g_hash_table_foreach(dependent->feeds, review_feed, NULL);
	}
	dependents_send_paced(node);
}

/* Its last feed has gone. */
static void vacate(struct dependent *dependent)
{
	struct node *node = dependent->link->node;

	if (dependent->is_admitted)
		node->stats.dependents--;
	else
		TAILQ_REMOVE(&node->parked, dependent, parked);
	dependent->is_admitted = false;
	admit_parked(node);
}

static gboolean free_feed(gpointer name, gpointer feed, gpointer unused)
{
	(void)name;
	(void)unused;
	feed_free(feed);
	return TRUE;
}

void dependent_free(struct dependent *dependent)
{
	if (g_hash_table_foreach_remove(dependent->feeds, free_feed, NULL) > 0)
		vacate(dependent);
	g_hash_table_unref(dependent->feeds);
	send_queue_clear(&dependent->own_queue);
	g_free(dependent);
}

static struct feed *start_feed(struct dependent *dependent, const struct message *want)
{
	struct node *node = dependent->link->node;
	g_autoptr(GError) error = NULL;
	struct item *item = item_obtain(node, want->name, &error);

	/* With no answer, the dependent's clients will be told NaN. */
	if (!item) {
		node_log(node, "cannot feed %s: %s", quote_span(want->name).text, error->message);
		return NULL;
	}
	struct feed *feed = feed_new(dependent, item, want->reading.sequence);

	if (g_hash_table_size(dependent->feeds) == 0)
		TAILQ_INSERT_TAIL(&node->parked, dependent, parked);
	g_hash_table_insert(dependent->feeds, &item->name, feed);
	return feed;
}

static void take_want(struct dependent *dependent, const struct message *want)
{
	struct feed *feed = g_hash_table_lookup(dependent->feeds, &want->name);

	if (!feed)
		feed = start_feed(dependent, want);
	if (feed)
		feed_ask(feed, want);
	admit_parked(dependent->link->node);
}

static void take_drop(struct dependent *dependent, struct span name)
{
	gpointer feed;

	if (!g_hash_table_steal_extended(dependent->feeds, &name, NULL, &feed))
		return;
	feed_free(feed);
	if (g_hash_table_size(dependent->feeds) == 0)
		vacate(dependent);
}

static nanos lag_in(const struct send_queue *queue, nanos now)
{
	nanos lag = 0;

	for (size_t i = 0; i < queue->count; i++)
		lag = MAX(lag, now - queue->heap[i]->due_since);
	return lag;
}

nanos dependents_lag(const struct node *node)
{
	nanos lag = lag_in(&node->queue, node->now);
	const struct link *link;

	TAILQ_FOREACH(link, &node->links, entry) {
		nanos own = link->dependent ? lag_in(&link->dependent->own_queue, node->now) : 0;

		lag = MAX(lag, own);
	}
	return lag;
}

/* The answer follows every update that was written, and owns up to those that were not. */
static void answer_ping(struct dependent *dependent, uint64_t number)
{
	const struct send_queue *queue = dependent_queue(dependent);
	nanos lag = 0;

	/* A disowned feed moves up the queue, so past none that is still to be visited. */
	for (size_t i = 0; i < queue->count; i++)
		if (queue->heap[i]->dependent == dependent) {
			nanos own = feed_own_up(queue->heap[i]);

			lag = MAX(lag, own);
		}
	link_send(dependent->link,
	          &(struct message){.kind = MESSAGE_PONG, .number = number, .duration = lag});
}

bool dependent_receive(struct dependent *dependent, const struct message *message)
{
	if (message->kind == MESSAGE_WANT && message->radius != UNBOUNDED)
		take_want(dependent, message);
	else if (message->kind == MESSAGE_DROP)
		take_drop(dependent, message->name);
	else if (message->kind == MESSAGE_PING)
		answer_ping(dependent, message->number);
	else
		return false;
	return true;
}

void dependent_resume(struct dependent *dependent)
{
	while (!dependent->link->is_paused && dependent->own_queue.count > 0)
		feed_send_waiting(send_queue_first(&dependent->own_queue));
}

/* Returns whether a value went. */
static bool send_next(struct node *node)
{
	if (node->queue.count > 0)
		return feed_send_waiting(send_queue_first(&node->queue));
	feed_send_top_up(send_queue_first(&node->top_ups));
	return true;
}

void dependents_send_paced(struct node *node)
{
	while (dependents_send_deadline(node) <= node->now)
		if (send_next(node))
			node->sender_free_at = node->now + node->options.send_cost;
	overload_drop_at_random(node);
}

nanos dependents_send_deadline(const struct node *node)
{
	return node->queue.count + node->top_ups.count > 0 ? node->sender_free_at : NEVER;
}
