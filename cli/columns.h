/* A table for the terminal, which is filled a column at a time. */
#pragma once

#include <glib.h>

/* An empty table, which the caller unrefs. */
GPtrArray *columns_new(void);
/*
 * Adds a column, and returns its cells: an array that owns its texts, and starts with the heading.
 */
GPtrArray *columns_add(GPtrArray *columns, const char *heading);
/* Aligns the first `texts` columns to the left, and the rest, which are figures, to the right. */
void columns_write(const GPtrArray *columns, guint texts, GString *out);
