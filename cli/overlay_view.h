/* Shows people what a node answers to STATUS. */
#pragma once

#include "common/error.h"

#include <json.h>

/* Must pass before the rest are used: the nodes are there, and their names are safe to print. */
bool overlay_view_check(json_object *status, GError **error);

/* The source's address if a repository answered, or else NULL. */
const char *overlay_view_source_elsewhere(json_object *status);

/* Each node once, under the first of its providers that is nearest to the source. */
void overlay_view_write_tree(json_object *status, GString *out);
/* Every link. */
void overlay_view_write_dot(json_object *status, GString *out);
