/* Shows people what a node answers to STATUS. */
#pragma once

#include "common/error.h"

#include <json.h>

/* Must pass before the rest are used: the nodes are there, and their names are safe to print. */
bool overlay_view_check(json_object *status, GError **error);

/* Each node once, under the first of its providers that is nearest to a source; then the sources.
 */
void overlay_view_write_tree(json_object *status, GString *out);
/* Every link. */
void overlay_view_write_dot(json_object *status, GString *out);
