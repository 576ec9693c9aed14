/*
 * One client's subscription to a pattern, as PSUBSCRIBE makes. It owns a subscription to each
 * match.
 */
#pragma once

#include "core/clients/watch.h"

struct psubscription {
	struct channel *channel; /* first, as in a subscription */
	struct subscriber *subscriber;
	struct table subscriptions; /* by their items */
	guint place;                /* among the watch's psubscriptions */

	struct job joining;     /* subscribes it to what was matched before it came */
	struct table_walk walk; /* of that job, and later of its leaving */
	size_t reserved;        /* subscriptions that the job has yet to make */

	bool is_over_limit; /* of its token; the subscriber has been evicted */
	bool is_leaving;
	struct table last_matches; /* the watch's, which the last to leave must release */
	struct table_walk last_walk;
};

/* Enters the psubscription in the subscriber's table. */
void psubscription_start(struct subscriber *subscriber, struct channel *channel);
/* Ends a few subscriptions. Returns true once none is left, and the psubscription is freed. */
bool psubscription_end_some(struct psubscription *psubscription);

/* Subscribes to a match, if the client wants it and may read it. See subscription_new(). */
void psubscription_add(struct psubscription *psubscription, struct item *item, bool is_new);
void psubscription_remove(struct psubscription *psubscription, struct subscription *subscription);

/* The subscription to that item, or NULL. */
struct subscription *psubscription_find(const struct psubscription *psubscription,
                                        const struct item *item);

/* Ends some of the subscriptions that the subscriber's scope forbids. Returns true at the end. */
bool psubscription_narrow_some(struct psubscription *psubscription, struct table_walk *walk);
/* Subscribes to the matches that a new scope adds. */
void psubscription_widen(struct psubscription *psubscription);

/* Tells the client that its pattern cannot be followed in full. */
void psubscription_evict(const struct psubscription *psubscription, const GError *cause);

enum matching {
	MATCHING_UNDER_WAY,
	MATCHING_PARTIAL, /* it has all that it can for now, as a source is away */
	MATCHING_WHOLE,
};

/* How far the psubscription has got with the items that were there before it. */
enum matching psubscription_matching(const struct psubscription *psubscription);
