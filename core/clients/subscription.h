/* One client's copy of one item. core/clients/check.h keeps it within its tolerance. */
#pragma once

#include "core/clients/clients.h"
#include "core/state/item.h"
#include "core/state/memory.h"
#include "core/value/tuple.h"

enum subscription_state {
	SUBSCRIPTION_CONTENT,
	SUBSCRIPTION_DUE,     /* in its subscriber's update queue */
	SUBSCRIPTION_DOUBTED, /* no send can make it safe; in the node's list, on its way to NaN */
	SUBSCRIPTION_STALE,   /* doubted for too long, and told so */
};

/* What the client was last given. From COPY_NAN on, it has been shown something. */
enum copy_kind { COPY_NONE, COPY_ABSENT, COPY_NAN, COPY_NUMBER };

enum { SUBSCRIPTION_INDEX_BITS = 24, SUBSCRIPTION_INDEX_MASK = (1 << SUBSCRIPTION_INDEX_BITS) - 1 };

/* A node may have millions of these, so they are kept small. */
struct subscription {
	struct channel *channel;
	struct item *item;
	struct subscriber *subscriber;
	union {
		struct interval tolerated; /* around what was written to the client */
		/*
		 * A tuple has no single interval, so `tolerated` is empty. Its lower end alone
		 * makes it so, which leaves room for the tuple in place of the upper end.
		 */
		struct {
			fixed empty_low;
			struct tuple *tuple; /* that was written, if has_tuple */
		};
	};
	TAILQ_ENTRY(subscription) entry;
	nanos unsafe_since; /* when it fell due or into doubt; else NEVER */
	union {
		uint32_t copy_version; /* the item's, while the copy is a number */
		bool is_of_new_item;   /* while the copy is COPY_NONE */
	};
	unsigned index : SUBSCRIPTION_INDEX_BITS; /* in its item's audience */
	unsigned state : 2;
	unsigned copy : 2;
	bool has_tuple : 1;  /* a tuple counts as COPY_NUMBER */
	bool only_waits : 1; /* it was not in doubt when it fell due */
	bool was_late : 1;   /* its latest turn came after its subscriber's patience */
	bool has_moved : 1;  /* to the item of another owner, which has yet to vouch for it */
};

/* Subscriptions lie all over the heap, and waiting for each in turn would take most of the time. */
G_ALWAYS_INLINE static inline void subscription_prefetch(const struct subscription *subscription)
{
	__builtin_prefetch(subscription, 1);
	__builtin_prefetch((const char *)(subscription + 1) - 1, 1);
}

/* Whether the subscription counts in the node's figures. */
static inline bool subscription_counts(const struct subscription *subscription)
{
	return !subscription->subscriber->kind->is_observer;
}

/* The subscription for an item's channel, the psubscription for a pattern's, or NULL. */
static inline void *subscriber_entry(const struct subscriber *subscriber,
                                     const struct channel *channel)
{
	return table_find(&subscriber->channels, channel_hash(channel), entry_is_of_channel,
	                  channel);
}

/* Checks that the node's limit, and its memory, allow `count` more subscriptions. */
bool subscription_has_room(struct node *node, enum memory_purpose purpose, size_t count,
                           GError **error);

/*
 * Makes a subscription, and serves it at once. `is_of_new_item` says that the item was made after
 * the subscriber asked for its pattern. Making and freeing both charge for their work.
 */
struct subscription *subscription_new(struct subscriber *subscriber, struct channel *channel,
                                      struct item *item, bool is_of_new_item);
void subscription_free(struct subscription *subscription);

/* See core/clients/move.h. */
void subscription_move(struct subscription *subscription, struct item *successor);

/* The interval that the item can move in without this subscription needing a check. */
static inline struct interval subscription_calm(const struct subscription *subscription)
{
	if (subscription->state == SUBSCRIPTION_CONTENT)
		return subscription->tolerated;
	return subscription->state == SUBSCRIPTION_DUE ? INTERVAL_ALL : INTERVAL_EMPTY;
}

/* Whether the client is content with the node's own value, whatever the source's may be. */
static inline bool subscription_tolerates_value(const struct subscription *subscription)
{
	const struct value *value = &subscription->item->reading.value;

	if (subscription->has_tuple)
		return tuple_is_tolerated(subscription->tuple, &subscription->channel->tolerance,
		                          value, 0);
	return interval_contains(subscription->tolerated, interval_possible(value, 0));
}

/* For how long the client's copy may have been wrong. The subscription must be due. */
static inline nanos subscription_wait(const struct subscription *subscription)
{
	return subscription->item->node->now - subscription->unsafe_since;
}
