/* Hands values to subscriptions' handlers, and sees to it that none follows a newer one. */
#pragma once

#include "client/client.h"

/* Takes a push of the kind "message" or, for a pattern, "pmessage". */
bool updates_take_message(struct nearcast *client, struct answer *message, bool is_pattern);
/* The push that names an unknown item in an expression. */
bool updates_take_unknown(struct nearcast *client, const struct answer *push);
/* Turns every copy to NaN. */
void updates_suspend_all(struct nearcast *client);
/* The same for each value that the node has not sent since it was last subscribed to. */
void updates_suspend_unconfirmed(struct nearcast *client);
/* Only for the channels that take every sample, whose readers must learn of any gap. */
void updates_suspend_repeats(struct nearcast *client);
