/* Whether a node's readers get what they asked for, and if not, why. See docs/monitoring.md. */
#pragma once

#include "core/protocol/message.h"

#include <json-c/json_object.h>

struct server;

bool health_is_ok(const struct server *server);

/* The node's state and the reasons for it. The caller releases the object. */
struct json_object *health_describe(const struct server *server);
/* Likewise for a member of the node's overlay, judged by the load that it has reported. */
struct json_object *health_describe_member(const struct server *server, const struct load *load);
