#include "core/clients/delivery.h"

G_GNUC_NO_INLINE void subscription_record_tuple(struct subscription *subscription,
                                                struct tuple *tuple)
{
	struct tuple *before = subscription->has_tuple ? subscription->tuple : NULL;

	subscription->has_tuple = tuple;
	subscription->tolerated = INTERVAL_EMPTY;
	if (tuple)
		subscription->tuple = tuple_ref(tuple);
	if (before)
		tuple_unref(before);
}

G_GNUC_NO_INLINE void subscription_set_copy_kind(struct subscription *subscription,
                                                 enum copy_kind kind)
{
	struct load *load = &subscription->item->node->stats.load;

	if (subscription_counts(subscription)) {
		load->nan_subscriptions -= subscription->copy == COPY_NAN;
		load->nan_subscriptions += kind == COPY_NAN;
	}
	subscription->copy = kind;
}

static bool awaits_current_value(const struct subscription *subscription)
{
	return subscription->copy == COPY_NONE && !subscription->is_of_new_item;
}

G_GNUC_NO_INLINE void subscription_deliver_first(struct subscription *subscription,
                                                 enum copy_kind kind)
{
	const struct reading *reading = &subscription->item->reading;
	struct delivery *delivery = &subscription->item->node->clients->delivery;

	delivery_prepare(subscription, reading);
	delivery->is_first = true;
	delivery->is_current = awaits_current_value(subscription);
	subscription_deliver(subscription, reading, kind);
	delivery->is_first = delivery->is_current = false;
}

G_GNUC_NO_INLINE void subscription_deliver_nan(struct subscription *subscription, uint64_t sequence)
{
	struct node *node = subscription->item->node;
	struct reading reading = {
		.value = value_nan, .sequence = sequence, .time = node->since_1970};

	delivery_start(subscription, &reading);
	node->clients->delivery.is_current = awaits_current_value(subscription);
	subscription_deliver(subscription, &reading, COPY_NAN);
	clients_forget_delivery(node->clients);
	/* The match of a deleted item may have been waiting for this. */
	if (subscription->channel->watch && subscription->item->reading.value.kind == VALUE_ABSENT)
		item_tidy_later(subscription->item);
}

void subscription_withdraw(struct subscription *subscription)
{
	if (subscription->copy == COPY_NUMBER)
		subscription_deliver_nan(subscription, SEQUENCE_NONE);
}

void subscription_repeat_all(struct item *item, const struct reading *reading)
{
	for (uint32_t index = 0; index < item->audience.count; index++) {
		struct subscription *subscription = item->audience.subscriptions[index];

		if (subscription->channel->takes_repeats &&
		    subscription_has_copy(subscription, COPY_NUMBER) &&
		    !subscription->subscriber->is_paused) {
			clients_forget_delivery(item->node->clients);
			subscription_deliver(subscription, reading, COPY_NUMBER);
		}
	}
	clients_forget_delivery(item->node->clients);
}
