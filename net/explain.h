/* Where each part of an expression runs, and at what tolerance. docs/protocol.md has the form. */
#pragma once

#include "formats/json/json.h"

struct server;

/* `text` is ITEM@TOLERANCE, and is checked as a subscription is. The caller frees the result. */
json_object *explain(const struct server *server, struct span text, GError **error);
