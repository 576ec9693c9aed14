/*
 * A pattern that clients follow. The source finds the items that it matches, and each of those
 * gives each of the clients a subscription.
 */
#pragma once

#include "core/clients/subscription.h"

struct watch {
	struct channel *channel;
	GPtrArray *psubscriptions;
	struct table matches; /* items; none while there are no psubscriptions */
	void *search;         /* the source's, if this node is one */
};

/* One subscriber's subscription to a pattern, as PSUBSCRIBE makes. */
struct psubscription {
	struct channel *channel; /* first, as in a subscription */
	struct subscriber *subscriber;
	struct table subscriptions; /* by their items */
	guint place;                /* among the watch's psubscriptions */

	struct job joining;     /* subscribes it to what was matched before it came */
	struct table_walk walk; /* of that job, and later of its leaving */
	size_t reserved;        /* subscriptions that the job has yet to make */

	bool is_leaving;
	struct table last_matches; /* the watch's, if it was the last to leave */
	struct table_walk last_walk;
};

struct watch *watch_new(const struct node *node, struct span pattern, GError **error);
void watch_free(struct watch *watch);

/* Enters the psubscription in the subscriber's table. */
void psubscription_start(struct subscriber *subscriber, struct channel *channel);
/* Ends a few of its subscriptions. Returns true once none is left, and it is gone. */
bool psubscription_end_some(struct psubscription *psubscription);

/* NULL if it has none to the item. */
struct subscription *psubscription_find(const struct psubscription *psubscription,
                                        const struct item *item);

/* Subscribes everyone to the item, unless they are. Returns false if the node has no room. */
bool watch_match(struct watch *watch, struct item *item);

/* Moves one of a watch's subscriptions, and the match with it. See core/clients/move.h. */
void watch_move(struct subscription *subscription, struct item *successor);

/* Visits each watch that has psubscriptions. */
void watches_each(struct membership *membership,
                  void (*visit)(struct membership *membership, struct watch *watch));
/* Has the membership find all its matches again. */
void watches_renew(struct membership *membership);

/* Call as an item is tidied. If it has been deleted, each client that knows so lets go of it. */
void watches_tidy(struct item *item);
