/* The parts of the status that a client needs on connecting, which stay small in any overlay. */
#pragma once

#include <json.h>

struct scope;
struct server;

/* A sample of nodes to fail over to. The caller frees the objects of both functions. */
json_object *peers_describe(const struct server *server);

/* The sources' prefixes, without their names or any prefix that the scope knows nothing of. */
json_object *owners_describe(const struct server *server, const struct scope *scope);
