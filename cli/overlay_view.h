/* Shows people what a node answers to STATUS. */
#pragma once

#include "common/error.h"

#include <json.h>

/* Checks that the status has nodes, and that their names are safe to print. Call it first. */
bool overlay_view_check(json_object *status, GError **error);

/*
 * Draws each node once, under a provider that is nearest to a source, and then lists the sources.
 */
void overlay_view_write_tree(json_object *status, GString *out);
/* Draws every link, for Graphviz. */
void overlay_view_write_dot(json_object *status, GString *out);
