/*
 * Commands that take effect as one instant: those between MULTI and EXEC, or a single one that has
 * several items. A command adds its parts and then calls transaction_submit(), in or out of MULTI.
 */
#pragma once

#include "net/resp/commands.h"
#include "source/publish.h"

/* How a command's parts are answered. */
enum reply_kind {
	REPLY_OK,
	REPLY_OUTCOMES, /* the sum of its writes' outcomes */
	REPLY_READING,
	REPLY_READINGS,
};

/* These two copy the name. */
bool transaction_add_write(struct resp_client *client, const struct write *write, GError **error);
bool transaction_add_read(struct resp_client *client, struct span subscription, GError **error);

/* Queues the command, or runs it outside MULTI. An error refuses it instead, and is freed. */
void transaction_submit(struct resp_client *client, enum reply_kind reply, GError *error);

/* Queues a command that touches no item. It runs when its reply is due. */
void transaction_queue(struct resp_client *client, resp_command *command,
                       const struct span *arguments, size_t count);

/* A command was refused. Within MULTI, EXEC will then do nothing. */
void transaction_spoil(struct resp_client *client);

/* Drops whatever is queued or awaited, and leaves MULTI. */
void transaction_discard(struct resp_client *client);
