/* What a node says of itself and of the overlay. docs/protocol.md lists the members. */
#pragma once

#include <json-c/json_object.h>

struct server;

/*
 * Any node lists the sources. A source also lists every node, with the links of its own overlay for
 * one item, or for all if `item` is NULL. A repository lists only itself. The caller releases
 * the object.
 */
struct json_object *status_describe(const struct server *server, const char *item);

/* The address of the node's own source, or else of one that it is in touch with or has known. */
const char *status_source(const struct server *server);
