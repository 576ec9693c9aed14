/* What a node says of itself and of the overlay. docs/protocol.md lists the members. */
#pragma once

#include <json-c/json_object.h>

struct server;

/*
 * {"source": address, "nodes": [...]}. The source lists every node, with the tree of one item, or
 * of all items if `item` is NULL. A repository lists only itself. The caller releases the object.
 */
struct json_object *status_describe(const struct server *server, const char *item);
