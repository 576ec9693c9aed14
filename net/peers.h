/* The part of the status that a client needs on connecting. Its size does not grow with the
 * overlay. */
#pragma once

#include <json.h>

struct scope;
struct server;

/* The caller puts the object. */
json_object *peers_describe(const struct server *server);

/* The sources' prefixes, without their names or any prefix that the scope knows nothing of. */
json_object *owners_describe(const struct server *server, const struct scope *scope);
