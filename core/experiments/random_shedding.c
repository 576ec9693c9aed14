/*
 * Random load shedding: waiting updates are dropped until the rest can be sent in time. That leaves
 * copies wrong without saying so, and so only the simulator offers it.
 */
#include "core/experiments/algorithms.h"
#include "core/forwarding/overload.h"
#include "core/forwarding/sender.h"

#include <xxhash.h>

static size_t waiting_at(const struct link *link)
{
	return link->dependent ? link->dependent->queue.count : 0;
}

static struct feed *waiting_feed(const struct node *node, size_t index)
{
	const struct link *link = TAILQ_FIRST(&node->links);

	for (; index >= waiting_at(link); link = TAILQ_NEXT(link, entry))
		index -= waiting_at(link);
	return feed_in(&link->dependent->queue, index);
}

static void shed(struct node *node)
{
	const struct link *link;
	size_t waiting = 0;

	TAILQ_FOREACH(link, &node->links, entry)
		waiting += waiting_at(link);
	for (; waiting > 0 && (nanos)waiting * node->options.send_cost > overload_limit(node);
	     waiting--) {
		uint64_t dice = XXH3_64bits(&node->stats.shed, sizeof(node->stats.shed));

		sender_cancel(waiting_feed(node, dice % waiting));
		node->stats.shed++;
	}
}

void use_random_shedding(struct policy *policy)
{
	policy->shed = shed;
}
