#include "core/clients/subscription.h"

#include "core/clients/audience.h"
#include "core/clients/check.h"
#include "core/clients/delivery.h"
#include "core/clients/meter.h"
#include "core/clients/subscription_state.h"
#include "core/protocol/limits.h"

#include <assert.h>

static_assert((int)MAX_SUBSCRIPTIONS <= SUBSCRIPTION_INDEX_MASK, "one item may have them all");

bool subscription_has_room(struct node *node, enum memory_purpose purpose, size_t count,
                           GError **error)
{
	/* The extra bytes are for its entries in a table and in an audience. */
	const size_t size = sizeof(struct subscription) + 32;

	if (node->stats.load.subscriptions + node->clients->reserved + count > MAX_SUBSCRIPTIONS)
		return error_set(error, "this node has reached its limit of %d subscriptions",
		                 MAX_SUBSCRIPTIONS);
	return memory_has_room(node, purpose, (node->clients->reserved + count) * size, error);
}

static void join_audience(struct subscription *subscription)
{
	struct item *item = subscription->item;

	work_charge(&item->node->work, WORK_STEP);
	item_refresh(item);
	if (item->membership->kind->subscription_added)
		item->membership->kind->subscription_added(item, subscription->channel);
	subscription_check(subscription);
	audience_add(&item->audience, subscription);
	meter_add_copy(subscription);
	if (!subscription_counts(subscription))
		clients_count_observer(item, 1);
}

static void leave_audience(struct subscription *subscription)
{
	struct item *item = subscription->item;

	work_charge(&item->node->work, WORK_STEP);
	subscription_set_state(subscription, SUBSCRIPTION_CONTENT);
	audience_remove(&item->audience, subscription);
	meter_remove_copy(subscription);
	if (!subscription_counts(subscription))
		clients_count_observer(item, -1);
	item_tidy_later(item);
	clients_forget_delivery(item->node->clients);
}

struct subscription *subscription_new(struct subscriber *subscriber, struct channel *channel,
                                      struct item *item, bool is_of_new_item)
{
	struct subscription *subscription = g_new(struct subscription, 1);

	*subscription = (struct subscription){.channel = channel,
	                                      .item = item,
	                                      .subscriber = subscriber,
	                                      .tolerated = INTERVAL_EMPTY,
	                                      .unsafe_since = NEVER,
	                                      .is_of_new_item = is_of_new_item};
	subscriber->node->stats.load.subscriptions++;
	join_audience(subscription);
	return subscription;
}

void subscription_move(struct subscription *subscription, struct item *successor)
{
	leave_audience(subscription);
	subscription->item = successor;
	/* Any other version keeps the copy from passing for the successor's value. */
	if (subscription->copy == COPY_NUMBER)
		subscription->copy_version = successor->version - 1;
	subscription->has_moved = true;
	join_audience(subscription);
}

void subscription_free(struct subscription *subscription)
{
	subscription->item->node->stats.load.subscriptions--;
	subscription_set_copy_kind(subscription, COPY_NONE);
	leave_audience(subscription);
	if (subscription->has_tuple)
		tuple_unref(subscription->tuple);
	g_free(subscription);
}
