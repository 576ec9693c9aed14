/* A client of a node, whatever protocol it speaks: its subscriptions, and what it is owed. */
#pragma once

#include "core/clients/channel.h"
#include "core/state/work.h"

#include <sys/queue.h>

struct allowance;
struct subscriber;

struct delivery {
	const struct channel *channel;
	struct span item;
	const struct reading *reading;
	/* Deliveries with the same serial agree in all the above, so one encoding serves them. */
	uint64_t serial;
	bool is_first; /* it brings a subscription its first value, which is not news */
	/* It is a subscription's first, and the item may have existed before the client asked. */
	bool is_current;
};

/* How one protocol takes what the node gives it. No hook may call back into the node. */
struct subscriber_kind {
	/*
	 * Always takes the delivery. Returning false pauses the subscriber, unless the channel
	 * takes repeats, of which none may be lost.
	 */
	bool (*deliver)(struct subscriber *subscriber, const struct delivery *delivery);
	/*
	 * The combiner has this in place of deliver(), to hear of each change to an item's value or
	 * bound. NULL for a client.
	 */
	void (*notice)(struct channel *channel);

	/* The next three may be NULL. */

	/* Whether the client wants an item that its pattern matches. By default it wants all. */
	bool (*admits)(const struct subscriber *subscriber, const struct channel *pattern,
	               struct span item);
	/*
	 * The pattern cannot be followed in full. The protocol must tell the client why, and soon
	 * end either the pattern or the whole connection.
	 */
	void (*evict)(struct subscriber *subscriber, const struct channel *pattern,
	              const GError *error);
	/* A new token does not allow the channel, which has been given NaN and has ended. */
	void (*revoked)(struct subscriber *subscriber, const struct channel *channel,
	                const GError *error);

	/* The client is told, by VALUE_ABSENT, that the source has no such item, as GET needs. */
	bool hears_of_absence;
	/* The client gets every value that reaches the node; its tolerance only states a need. */
	bool mirrors_node;
	/* Nobody reads the deliveries, so the meter judges the node's own copy. */
	bool is_only_demand;
	/* The client watches the node itself, as the dashboard does, and is in no figure. */
	bool is_observer;
};

TAILQ_HEAD(subscription_list, subscription);

/* To be embedded in a connection. The members are private. */
struct subscriber {
	const struct subscriber_kind *kind;
	struct node *node;
	struct allowance *allowance;     /* NULL unless a signed token limits it */
	struct rescope *rescope;         /* NULL unless core/clients/rescope.h is at work */
	struct table channels;           /* see subscriber_entry() */
	struct subscription_list due;    /* the update queue: each subscription at most once */
	struct subscription *background; /* the first in `due` that can wait, as all after it can */
	uint8_t overtakings;             /* turns that have passed the background over in a row */
	bool is_paused;
	bool is_suspended;
	bool is_retired; /* its connection is gone */
};

void subscriber_init(struct subscriber *subscriber, struct node *node,
                     const struct subscriber_kind *kind);
/*
 * Ends every subscription at once. The subscriber can then be used again or, if it has no
 * allowance, be freed.
 */
void subscriber_clear(struct subscriber *subscriber);
/*
 * The same in slices, for a subscriber that may have many. It gets no more deliveries. `release` is
 * called at the end, which may be at once, and may free the subscriber.
 */
void subscriber_retire(struct subscriber *subscriber, void (*release)(struct subscriber *));

/* A subscriber that has subscriptions may only keep its allowance, or change it to NULL. */
void subscriber_set_allowance(struct subscriber *subscriber, struct allowance *allowance);
/* Has its patterns take in the matches that a new scope adds. */
void subscriber_widen(struct subscriber *subscriber);

/* As channel_open() and channel_unref(), within the subscriber's allowance. */
struct channel *subscriber_open(struct subscriber *subscriber, enum channel_kind kind,
                                struct span text, GError **error);
void subscriber_close(struct subscriber *subscriber, struct channel *channel);

/* Checks that `count` more channels are within the limits. */
bool subscriber_has_room(const struct subscriber *subscriber, size_t count, GError **error);

/* Counts subscriptions against the node's limit until they are made. A negative count undoes it. */
void subscriber_reserve(const struct subscriber *subscriber, ptrdiff_t count);

/*
 * Delivers the current value at once if it can; a pattern's follow as the source finds its items.
 * Adding a channel twice changes nothing, and nor does one that its allowance has not opened.
 */
void subscriber_add(struct subscriber *subscriber, struct channel *channel);
void subscriber_remove(struct subscriber *subscriber, struct channel *channel);
/*
 * A step of subscriber_remove(), as a pattern may have millions of matches. Returns true once the
 * channel is gone. Until then the caller must go on, or clear or retire the subscriber.
 */
bool subscriber_remove_some(struct subscriber *subscriber, struct channel *channel);

/* A walk over a subscriber's channels. All zeros is its start. */
struct channel_walk {
	struct table_walk walk;
	GPtrArray *found; /* channels, of which the last is the present one */
};

/*
 * Sets `channel` to the walk's present channel, or to NULL if this step found none. Returns false
 * at the end. The walk stays at a channel until channel_walk_advance(), or until the subscriber
 * loses it. Between steps the subscriber may gain and lose any channel.
 */
bool channel_walk_look(struct channel_walk *walk, const struct subscriber *subscriber,
                       struct channel **channel);
void channel_walk_advance(struct channel_walk *walk);
/* For a walk that is given up before its end. */
void channel_walk_clear(struct channel_walk *walk);

static inline size_t subscriber_channel_count(const struct subscriber *subscriber)
{
	return subscriber->channels.count;
}

static inline bool subscriber_has_due(const struct subscriber *subscriber)
{
	return !TAILQ_EMPTY(&subscriber->due);
}

/* While a subscriber is paused, what falls due waits, and later gets the value of that moment. */
void subscriber_pause(struct subscriber *subscriber);
/* A pause that no attempt to resume ends, until this is called again with false. */
void subscriber_suspend(struct subscriber *subscriber, bool is_suspended);
/* Delivers what is due, until the subscriber pauses again. */
void subscriber_resume(struct subscriber *subscriber);
/*
 * The same, for a client whose path cannot carry all that falls due. A subscription that waits for
 * `patience` twice in a row gets NaN, and gets a value again when there is room to spare.
 *
 * Returns false if it has stopped, and paused the subscriber, to leave time for other work.
 */
bool subscriber_catch_up(struct subscriber *subscriber, nanos patience);
