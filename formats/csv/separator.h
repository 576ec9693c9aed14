/* Tells from a table's first rows what stands between its cells. */
#pragma once

#include "formats/csv/table.h"

/* Leaves the table set to the last separator that it tried, so the caller must set the result. */
char separator_find(struct table *table);
