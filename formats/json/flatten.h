/*
 * Turns JSON into a table. Each line of JSON Lines is a row, and so is each element of a list of
 * records, each member of an object whose keys are dates, and each place in parallel arrays. A row
 * also has the fields that surround it. Columns are named by their paths: "data[].price".
 */
#pragma once

#include "common/error.h"

#include <stdio.h>

/* Looks at the start of the file. */
bool flatten_applies(FILE *file);

/*
 * Returns CSV with no header, whose first cell is the line that the row came from. For each other
 * cell, adds to `columns` a GStrv of its path and of the path of the innermost list that it is in.
 * `name` is for messages. `chosen_paths` have commas between them, and start with that of the
 * time, which may be empty. An array stays in one row if one of them has an index into it.
 */
FILE *flatten_json(FILE *file, const char *name, const char *chosen_paths, GPtrArray *columns,
                   GError **error);
