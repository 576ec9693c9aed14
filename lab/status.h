/* Reads what nodes answer to STATUS, and puts the answers of several together. */
#pragma once

#include "formats/json/json.h"
#include "lab/report/drawing.h"

/* The object is a whole answer, or one of its nodes. */
bool status_is_source(json_object *object);

/* A drawing of the nodes and links in the status. The caller frees it. */
struct drawing *status_draw(json_object *status);

/*
 * Adds the nodes and links that `part` knows. The figures of the node that gave `part` replace what
 * others had heard of it. A source is at level 0, and a repository at its deepest in any overlay.
 */
void status_merge(json_object *whole, json_object *part);
/* Adds the events of `part` in order of time, each with the name of the node it was `seen_by`. */
void status_merge_events(json_object *whole, json_object *part);
