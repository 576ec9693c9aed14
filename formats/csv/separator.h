/* Tells from a table's first rows what stands between its cells. */
#pragma once

#include "formats/csv/table.h"

/* Tries each in turn, so the caller must then set the one that is returned. */
char separator_find(struct table *table);
