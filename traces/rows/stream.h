/* Where a trace gets its rows: a sorted file, a sorter or a generator. */
#pragma once

#include "traces/rows/catalog.h"
#include "traces/trace.h"

struct row_stream {
	void *state;
	/* Fills in all of the row but `item`. */
	bool (*next)(void *state, struct trace_row *row, GError **error);
	void (*free)(void *state);
	bool is_synthetic;
};

/* Reads a row that was counted earlier, so the end of the stream is an error. */
bool row_stream_next(const struct row_stream *stream, struct trace_row *row, GError **error);

/* Takes over the stream and the catalog. */
struct trace *trace_new(struct row_stream stream, struct catalog *items,
                        struct trace_extent extent);

static inline void trace_extent_join(struct trace_extent *extent, struct trace_extent more)
{
	if (more.rows == 0)
		return;
	extent->first = extent->rows ? MIN(extent->first, more.first) : more.first;
	extent->last = extent->rows ? MAX(extent->last, more.last) : more.last;
	extent->rows += more.rows;
}
