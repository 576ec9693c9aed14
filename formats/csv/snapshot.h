/*
 * A table of current values, as records. Unlike a history, it may have no times and a single row,
 * and so nothing that its rows have in common to go by.
 */
#pragma once

#include "formats/csv/table.h"
#include "formats/json/json.h"

struct snapshot {
	struct table *table;
	GPtrArray *header;      /* the columns' names; with no header, their numbers from 1 */
	size_t header_line;     /* the last before the body */
	bool has_pairs;         /* it has no header, and each row is a name and a value */
	bool has_decimal_comma; /* its other numbers show that "1.234" is a whole number */
	bool is_at_total;       /* the last record that was read is called "Total" or the like */
};

/* NULL if the text is one line that is no row, like "21,5". The text must outlast the snapshot. */
struct snapshot *snapshot_open(struct span text, const char *name);
void snapshot_free(struct snapshot *snapshot);

/* The next row, as an object of strings that the caller frees. NULL at the end, or on an error. */
json_object *snapshot_next(struct snapshot *snapshot, GError **error);
