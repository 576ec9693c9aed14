/*
 * A command that begins or ends subscriptions may concern millions, so it runs in slices. The
 * client's later commands wait for its end.
 */
#pragma once

#include "net/resp/client.h"

/* Ends every subscription, with no acknowledgement, and then calls `done`. */
void resp_end_subscriptions(struct resp_client *client, void (*done)(struct resp_client *client));

/* Call when the command's client has gone. The command then frees itself. */
void channel_command_abandon(struct channel_command *command);

/* For `revoked` in struct subscriber_kind. It looks as if the client had unsubscribed. */
void resp_tell_revoked(struct subscriber *subscriber, const struct channel *channel,
                       const GError *error);
