/*
 * Random load shedding: waiting updates are dropped until the rest can be sent in time. That leaves
 * copies wrong without saying so, and so only the simulator offers it.
 */
#include "core/experiments/algorithms.h"
#include "core/forwarding/overload.h"
#include "core/forwarding/sender.h"

#include <xxhash.h>

static const struct heap *queue_at(const struct sender *sender, size_t turn)
{
	return &OWNER_OF(heap_at(&sender->turns, turn), struct dependent, turn)->queue;
}

static struct feed *waiting_feed(const struct sender *sender, size_t index)
{
	size_t turn = 0;

	for (; index >= queue_at(sender, turn)->count; turn++)
		index -= queue_at(sender, turn)->count;
	return feed_in(queue_at(sender, turn), index);
}

static void shed(struct node *node)
{
	size_t waiting = 0;

	for (size_t turn = 0; turn < node->sender->turns.count; turn++)
		waiting += queue_at(node->sender, turn)->count;
	for (; waiting > 0 && (nanos)waiting * node->options.send_cost > overload_limit(node);
	     waiting--) {
		uint64_t dice = XXH3_64bits(&node->stats.shed, sizeof(node->stats.shed));

		sender_cancel(waiting_feed(node->sender, dice % waiting));
		node->stats.shed++;
	}
}

void use_random_shedding(struct policy *policy)
{
	policy->shed = shed;
}
