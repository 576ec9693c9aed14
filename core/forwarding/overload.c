#include "core/forwarding/overload.h"

#include "core/forwarding/feed.h"

#include <xxhash.h>

enum { HOLD_IN_STALE_AFTERS = 15 };

static bool is_sheddable(const struct feed *feed)
{
	const struct node_options *options = &feed->item->node->options;

	return options->shedding == SHEDDING_CHEAPEST && options->queue == QUEUE_WEIGHTED &&
	       feed->terms.weight > 0;
}

bool overload_may_hold(const struct feed *feed)
{
	return is_sheddable(feed) && feed->item->node->options.send_cost;
}

double overload_longest_hold(const struct feed *feed)
{
	const struct node *node = feed->item->node;

	return overload_may_hold(feed) ? (double)node->stale_after * HOLD_IN_STALE_AFTERS
	                               : (double)overload_limit(node);
}

void overload_note_wait(const struct feed *feed, nanos waited)
{
	struct node *node = feed->item->node;

	if (waited <= overload_limit(node) || !is_sheddable(feed))
		return;
	node->stats.shed++;
	/* Without a send cost, the wait was for a dependent, which reports for itself. */
	if (node->options.send_cost)
		overload_report(node, waited);
}

void overload_report(struct node *node, nanos lag)
{
	if (node->options.shedding != SHEDDING_CHEAPEST || lag <= overload_limit(node) ||
	    node->now < node->overload_reported_at + 2 * overload_limit(node))
		return;
	node->overload_reported_at = node->now;
	node->role->overloaded(node, lag);
}

void overload_drop_at_random(struct node *node)
{
	struct send_queue *queue = &node->queue;

	while (node->options.shedding == SHEDDING_RANDOM &&
	       (nanos)queue->count * node->options.send_cost > overload_limit(node)) {
		uint64_t dice = XXH3_64bits(&node->stats.shed, sizeof(node->stats.shed));

		feed_drop_waiting(queue->heap[dice % queue->count]);
		node->stats.shed++;
	}
}
