/* A history of values, read in time order from whatever files people have. */
#pragma once

#include "traces/settings.h"

struct trace;

struct trace_row {
	nanos time;       /* since 1970 if the input has dates; may be negative */
	struct span item; /* ends in a NUL, and lasts as long as the trace */
	size_t index;     /* of the item: below trace_item_count() */
	struct value value;
};

/*
 * Opens files, archives, http(s) URLs and "-" as one trace. `locations` ends with NULL. Every row
 * is checked first, so bad input fails here, as does input with no rows. Rows of the same time
 * keep their order. Memory does not grow with the number of rows.
 */
struct trace *trace_open(const char *const *locations, const struct trace_settings *settings,
                         GError **error);

/* Stock-like random walks in cents. Every item has a row at time 0. */
struct trace_recipe {
	size_t items;
	nanos duration;
	double rate; /* the most changes in a second that one item makes */
	uint32_t seed;
};

struct trace *trace_generate(const struct trace_recipe *recipe);

void trace_free(struct trace *trace);

/* Returns false at the end, and also, with the error set, if the input can no longer be read. */
bool trace_next(struct trace *trace, struct trace_row *row, GError **error);

/* The share of the rows that have been read, from 0 to 1. */
double trace_progress(const struct trace *trace);

/* These are known from the start. */
struct trace_extent {
	nanos first;
	nanos last;
	uint64_t rows;
};

struct trace_extent trace_extent(const struct trace *trace);
size_t trace_item_count(const struct trace *trace);
struct span trace_item(const struct trace *trace, size_t index);
bool trace_is_synthetic(const struct trace *trace);
