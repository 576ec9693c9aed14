/* Brings a subscriber's subscriptions into line with a new token. */
#pragma once

#include "core/clients/subscriber.h"

/* The members are private. The subscriber frees a rescope that it has no more use for. */
struct rescope {
	struct job job;
	struct subscriber *subscriber;
	struct channel_walk walk;
	const struct channel *pattern; /* whose matches are being walked; it may have gone */
	struct table_walk matches;
	bool must_repeat; /* the scope has changed again during the walk */
};

/*
 * Call when the subscriber's allowance has a new scope. In slices, this ends the subscriptions that
 * the scope forbids. Then the subscriber's patterns take in the matches that it adds.
 */
void rescope_start(struct subscriber *subscriber);
