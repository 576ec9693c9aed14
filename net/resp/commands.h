/* The commands of a node's port. docs/protocol.md describes them. */
#pragma once

#include "net/resp/client.h"

/* Looks the command up, checks that the client may give it like this, and runs it. */
void resp_execute(struct resp_client *client, const struct resp_request *request);

/* The arguments come without the command's name. */
typedef void resp_command(struct resp_client *client, const struct span *arguments, size_t count);

/* writes.c */
resp_command resp_publish, resp_setnx, resp_mset, resp_msetat, resp_del;
/* reads.c */
resp_command resp_get, resp_mget, resp_status, resp_peers, resp_owners, resp_explain;
/* transaction.c */
resp_command resp_multi, resp_exec, resp_discard;
/* holding.c */
resp_command resp_restore, resp_quit;
/* CLIENT HOLD and CLIENT PUBLISHER, whose arguments come without those words. */
resp_command resp_client_hold, resp_client_publisher;
/* subscriptions.c */
resp_command resp_subscribe, resp_psubscribe, resp_unsubscribe, resp_punsubscribe;
/* connection_commands.c */
resp_command resp_hello, resp_auth, resp_ping, resp_echo, resp_info, resp_client, resp_select,
	resp_describe_commands, resp_reset, resp_link, resp_retire, resp_refuse_http;

/* Appends each struct write of the request. False unless it is a well-formed write command. */
bool resp_read_writes(const struct resp_request *request, GArray *writes);
