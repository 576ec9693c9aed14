/*
 * Carries the links between nodes. The caller sends "AUTH token" if it has one, then "LINK version
 * name", and is answered "+LINK name". From then on core/protocol/codec.h encodes the messages.
 */
#pragma once

#include "net/io/connection.h"
#include "net/server.h"

/* What a node needs in order to run on this server. */
struct node_host transport_host(struct server *server);

/* Takes over a connection that may join, given the arguments of its LINK. */
bool transport_accept(struct server *server, struct connection *connection,
                      const struct span *arguments, size_t count, GError **error);
