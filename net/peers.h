/* The part of the status that a client needs on connecting. Its size does not grow with the
 * overlay. */
#pragma once

#include <json.h>

struct server;

/* The caller puts the object. */
json_object *peers_describe(const struct server *server);
