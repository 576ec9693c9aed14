/* Gives a client NaN in place of each number that it has, as it is about to be cut off. */
#pragma once

#include "core/clients/subscriber.h"

/* Does it all at once, even if the subscriber is paused. */
void subscriber_withdraw(struct subscriber *subscriber);

/* The same in steps. All zeros is its start. */
struct withdrawal {
	struct channel_walk channels;
	struct table_walk matches; /* of the present channel, if that is a pattern */
};

/*
 * Deals with a few subscriptions, and returns false at the end. Until then the subscriber must stay
 * suspended, and keep its channels.
 */
bool withdrawal_step(struct withdrawal *withdrawal, struct subscriber *subscriber);
/* For one that is given up before its end. */
void withdrawal_clear(struct withdrawal *withdrawal);
