/* Puts any number of rows in time order, through a scratch file. Ties keep their order. */
#pragma once

#include "traces/rows/stream.h"

struct sorter;

struct sorter *sorter_new(GError **error);
void sorter_free(struct sorter *sorter);

/* A row that `goes_before` has the time of the last one, and comes out in front of it. */
bool sorter_add(struct sorter *sorter, const struct trace_row *row, bool goes_before,
                GError **error);
/* Call after the last row. */
bool sorter_finish(struct sorter *sorter, GError **error);

/* The stream owns the sorter. */
struct row_stream sorter_stream(struct sorter *sorter);
