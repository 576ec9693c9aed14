#include "core/clients/subscription_state.h"

/* A pattern's first values can wait, and so can a copy that was made NaN for being late. */
static bool is_background(const struct subscription *subscription)
{
	if (subscription->copy == COPY_NAN)
		return subscription->was_late;
	return subscription->copy != COPY_NUMBER && subscription->channel->watch;
}

static void enqueue(struct subscription *subscription)
{
	struct subscriber *subscriber = subscription->subscriber;

	subscription->only_waits = subscription->unsafe_since == NEVER;
	if (subscription->only_waits)
		subscription->unsafe_since = subscriber->node->now;
	if (subscriber->background && !is_background(subscription))
		TAILQ_INSERT_BEFORE(subscriber->background, subscription, entry);
	else
		TAILQ_INSERT_TAIL(&subscriber->due, subscription, entry);
	if (!subscriber->background && is_background(subscription))
		subscriber->background = subscription;
}

static void dequeue(struct subscription *subscription)
{
	struct subscriber *subscriber = subscription->subscriber;

	if (subscriber->background == subscription)
		subscriber->background = TAILQ_NEXT(subscription, entry);
	TAILQ_REMOVE(&subscriber->due, subscription, entry);
}

static void leave_state(struct subscription *subscription)
{
	struct item *item = subscription->item;
	struct node *node = item->node;

	if (subscription->state == SUBSCRIPTION_DUE) {
		dequeue(subscription);
		item->waiting--;
		node->stats.load.backlog--;
	} else if (subscription->state == SUBSCRIPTION_DOUBTED) {
		if (node->clients->next_doubted == subscription)
			node->clients->next_doubted = TAILQ_NEXT(subscription, entry);
		TAILQ_REMOVE(&node->clients->doubted, subscription, entry);
		node->stats.doubted -= subscription_counts(subscription);
	}
}

G_GNUC_NO_INLINE void subscription_change_state(struct subscription *subscription,
                                                enum subscription_state state)
{
	struct item *item = subscription->item;
	struct node *node = item->node;

	leave_state(subscription);
	subscription->state = state;
	if (state == SUBSCRIPTION_DUE) {
		enqueue(subscription);
		item->waiting++;
		node->stats.load.backlog++;
	} else if (state == SUBSCRIPTION_DOUBTED) {
		TAILQ_INSERT_TAIL(&node->clients->doubted, subscription, entry);
		node->stats.doubted += subscription_counts(subscription);
	}
}
