/* Hands values to subscriptions' handlers, and sees to it that none follows a newer one. */
#pragma once

#include "client/client.h"

/* Takes a push of the kind "message" or, for a pattern, "pmessage". */
bool updates_take_message(struct nearcast *client, struct answer *message, bool is_pattern);
/* Takes the push that names an unknown item in an expression. */
bool updates_take_unknown(struct nearcast *client, const struct answer *push);
/* Turns every copy to NaN. */
void updates_suspend_all(struct nearcast *client);
/* Turns to NaN each copy that the node has not sent since the latest SUBSCRIBE. */
void updates_suspend_unconfirmed(struct nearcast *client);
/* Turns to NaN the copies of @all channels, whose readers must learn of any gap. */
void updates_suspend_repeats(struct nearcast *client);
