/* Whether a node's readers get what they asked for, and if not, why. See docs/monitoring.md. */
#pragma once

#include "core/protocol/message.h"

#include <json-c/json_object.h>

struct server;

bool health_is_ok(const struct server *server);

/* A state and its reasons. The caller releases it. */
struct json_object *health_describe(const struct server *server);
/* The same for another node, as far as its load shows. */
struct json_object *health_describe_member(const struct server *server, const struct load *load);
