/* The named numbers in a snapshot of current values, be it JSON or CSV. */
#pragma once

#include "formats/number.h"

/* All zeros takes every number. */
struct selection {
	const char *item;          /* the key or column that names a record */
	const char *value;         /* the one key or column to take from each record */
	const char *const *fields; /* "NAME" or "ITEM=NAME": take only these; ends with NULL */
	enum decimal_mark decimal;
};

struct reading {
	struct value value;
	char *fault; /* why the value is NaN, or NULL */
};

/*
 * Returns a table from names to readings, with at least one number in it. A name is the path to its
 * number, like "data.0.price", where a record that names itself goes by that name instead of its
 * index. A row of CSV is a record.
 *
 * An answer that only reports an error fails, and sets *status if it names an HTTP status. `last`
 * helps to tell: it is the endpoint's last good readings, or NULL.
 */
GHashTable *readings_parse(struct span body, const struct selection *selection, GHashTable *last,
                           long *status, GError **error);
