/* A table for the terminal, which is filled a column at a time. */
#pragma once

#include <glib.h>

/* The caller unrefs it. */
GPtrArray *columns_new(void);
/* A column is an array that owns its texts, of which the first is its heading. */
GPtrArray *columns_add(GPtrArray *columns, const char *heading);
/* The first `texts` columns are set to the left. The rest are figures, and are set to the right. */
void columns_write(const GPtrArray *columns, guint texts, GString *out);
