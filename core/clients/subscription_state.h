/* Keeps each subscription in the list that its state calls for. */
#pragma once

#include "core/clients/subscription.h"

/* Puts the subscription at the end of that state's list, even if it has the state already. */
void subscription_change_state(struct subscription *subscription, enum subscription_state state);

/* A subscription that is already in that state keeps its place in the state's list. */
static inline void subscription_set_state(struct subscription *subscription,
                                          enum subscription_state state)
{
	if (subscription->state != state)
		subscription_change_state(subscription, state);
}
