/*
 * Hands a value to a client, and records it as that client's copy. Every update passes through
 * here, so the usual case is inline.
 */
#pragma once

#include "core/clients/subscription.h"

static inline void delivery_start(const struct subscription *subscription,
                                  const struct reading *reading)
{
	struct node *node = subscription->item->node;
	const struct channel *channel = subscription->channel;

	node->clients->delivery = (struct delivery){channel, subscription->item->name, reading,
	                                            .serial = node->clients->delivery.serial + 1};
	node->clients->delivery_radius = tolerance_radius(&channel->tolerance, &reading->value);
}

/* Subscribers of one channel mostly follow each other, and then share the work of a delivery. */
static inline void delivery_prepare(const struct subscription *subscription,
                                    const struct reading *reading)
{
	const struct delivery *latest = &subscription->item->node->clients->delivery;

	if (latest->channel != subscription->channel || latest->reading != reading)
		delivery_start(subscription, reading);
}

static inline void delivery_hand_over(const struct subscription *subscription,
                                      const struct delivery *delivery)
{
	struct subscriber *subscriber = subscription->subscriber;

	if (!subscriber->kind->deliver(subscriber, delivery) && !delivery->channel->takes_repeats)
		subscriber->is_paused = true;
}

/* The slow paths of the two functions below. `tuple` is NULL if the copy is no longer a tuple. */
void subscription_record_tuple(struct subscription *subscription, struct tuple *tuple);
void subscription_set_copy_kind(struct subscription *subscription, enum copy_kind kind);

static inline void subscription_record_copy(struct subscription *subscription,
                                            const struct value *value)
{
	if (G_UNLIKELY(value->kind == VALUE_TUPLE)) {
		subscription_record_tuple(subscription, value->tuple);
		return;
	}
	if (G_UNLIKELY(subscription->has_tuple))
		subscription_record_tuple(subscription, NULL);
	subscription->tolerated =
		interval_tolerated(value, subscription->item->node->clients->delivery_radius);
}

static inline void subscription_deliver(struct subscription *subscription,
                                        const struct reading *reading, enum copy_kind kind)
{
	struct subscriber *subscriber = subscription->subscriber;
	struct node *node = subscription->item->node;

	delivery_prepare(subscription, reading);
	if (G_UNLIKELY(subscription->copy != kind))
		subscription_set_copy_kind(subscription, kind);
	subscription->copy_version = subscription->item->version;
	if (!subscriber->kind->mirrors_node)
		subscription_record_copy(subscription, &reading->value);
	node->stats.load.deliveries += subscription_counts(subscription);
	delivery_hand_over(subscription, &node->clients->delivery);
}

static inline bool subscription_has_copy(const struct subscription *subscription,
                                         enum copy_kind kind)
{
	return subscription->copy == kind &&
	       (kind != COPY_NUMBER || subscription->copy_version == subscription->item->version);
}

/* Delivers the item's value to a client that has had none, and marks the delivery as a first. */
void subscription_deliver_first(struct subscription *subscription, enum copy_kind kind);
/* `sequence` is SEQUENCE_NONE unless the NaN stands for a reading of the source's. */
void subscription_deliver_nan(struct subscription *subscription, uint64_t sequence);

/* Gives NaN to a client that has a number, and is about to lose the subscription. */
void subscription_withdraw(struct subscription *subscription);

/* Gives a reading with the item's present value to each subscription that takes repeats. */
void subscription_repeat_all(struct item *item, const struct reading *reading);
