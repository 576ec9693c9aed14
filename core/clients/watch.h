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
	/* While only holders of narrow tokens have followed it, their scopes. Or else NULL. */
	GPtrArray *scopes;
	bool has_unread_matches; /* which gave some subscriber no subscription */
	size_t later_matches;    /* of items that are newer than the latest search */
	struct job sweeping;
	struct table_walk sweep_walk;
	void *search; /* the source's, if this node is one */

	GError *refusal; /* why it has been given up, or NULL */
	nanos refused_until;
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

	bool is_over_limit; /* of its subscriber's token, who has been evicted */
	bool is_leaving;
	struct table last_matches; /* the watch's, if it was the last to leave */
	struct table_walk last_walk;
};

struct watch *watch_new(struct node *node, struct span pattern, GError **error);
void watch_free(struct watch *watch);

/* Enters the psubscription in the subscriber's table. */
void psubscription_start(struct subscriber *subscriber, struct channel *channel);
/* Ends a few of its subscriptions. Returns true once none is left, and it is gone. */
bool psubscription_end_some(struct psubscription *psubscription);

/* Makes its subscriptions agree with the present scope of its subscriber. */
void psubscription_review(struct psubscription *psubscription);

enum matching {
	MATCHING_UNDER_WAY,
	MATCHING_PARTIAL, /* it has all that it can for now, as a source is away */
	MATCHING_WHOLE,
};

/* How far it has got with the items that were there before it. */
enum matching psubscription_matching(const struct psubscription *psubscription);

/* NULL if it has none to the item. */
struct subscription *psubscription_find(const struct psubscription *psubscription,
                                        const struct item *item);

/* The item may be NULL. */
bool watch_has_match(const struct watch *watch, const struct item *item);
/*
 * Whether the watch wants a match. `is_first` says that it is still finding the items that were
 * there before it. If the node has no room, the watch is given up.
 */
bool watch_admits_match(struct watch *watch, struct node *node, struct span name, bool is_first);
/* Subscribes everyone to the item, unless they are. */
void watch_match(struct watch *watch, struct item *item, bool is_first);

/*
 * A pattern that lacked an item would mislead its clients, so they are evicted. It is refused for a
 * few seconds, so that one that connects again hears why.
 */
void watch_give_up(struct watch *watch, struct node *node, const GError *cause);
void watch_resume(struct watch *watch, struct node *node);

/* Moves one of a watch's subscriptions, and the match with it. See core/clients/move.h. */
void watch_move(struct subscription *subscription, struct item *successor);

/* Visits each watch that has psubscriptions. */
void watches_each(struct membership *membership,
                  void (*visit)(struct membership *membership, struct watch *watch));
/* Has the membership find all its matches again. */
void watches_renew(struct membership *membership);

/* Call as an item is tidied. If it has been deleted, each client that knows so lets go of it. */
void watches_tidy(struct item *item);
