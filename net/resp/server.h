/*
 * A node's port: the Redis protocol for clients, and links for other nodes. Its files, from the
 * bottom:
 *
 *   parser, writer                  the wire format
 *   client, publishing              a client's state, and the replies that it is owed
 *   subscriptions, delivery         what it follows, and the messages that it gets
 *   read_list, transaction          commands that take effect as one instant
 *   reads, writes, holding,
 *   failover, connection_commands   the other commands
 *   commands, burst, look_ahead     the table of commands, and the shortcuts past it
 *   serve, server                   the life of a connection
 */
#pragma once

#include "net/server.h"

struct resp_server;

struct resp_server *resp_server_new(struct server *server, const char *address, GError **error);
/* Stops listening. Its clients stay until the server is freed. */
void resp_server_free(struct resp_server *resp);

const char *resp_server_address(const struct resp_server *resp);
