/* What all the clients of one node share. */
#pragma once

#include "core/clients/subscriber.h"
#include "core/state/item.h"

/* The units of work that parsing takes for each byte of an expression. */
enum { WORK_PER_EXPRESSION_BYTE = 3 };

struct clients {
	struct node *node;
	struct table channels[CHANNEL_PATTERN + 1];
	size_t channels_taking_repeats;
	size_t reserved; /* subscriptions that have been promised, and are yet to be made */
	GQueue given_up; /* the channels of refused patterns, oldest first */

	size_t observing;     /* subscriptions of observers */
	GHashTable *observed; /* from an item to its count of those, if not 0 */

	struct subscription_list doubted;
	nanos doubt_deadline;
	struct job doubt_check;
	struct subscription *next_doubted; /* for that job */

	struct delivery delivery; /* the latest, which the next subscriber may share */
	fixed delivery_radius;
};

struct clients *clients_new(struct node *node);
void clients_free(struct clients *clients);

/* The item's subscriptions and feeds, without those of observers. */
static inline unsigned item_counted_followers(const struct item *item)
{
	if (G_LIKELY(!item->is_observed))
		return item_follower_count(item);
	return item_follower_count(item) -
	       GPOINTER_TO_UINT(g_hash_table_lookup(item->node->clients->observed, item));
}

/* Counts one more, or one fewer, of the observers' subscriptions to the item. */
void clients_count_observer(struct item *item, int change);

/* Call when something that the latest delivery points to has changed or gone. */
static inline void clients_forget_delivery(struct clients *clients)
{
	clients->delivery.reading = NULL;
}
