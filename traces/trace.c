#include "traces/rows/stream.h"

struct trace {
	struct row_stream stream;
	struct catalog *items;
	struct trace_extent extent;
	size_t item_count;
	uint64_t rows_read;
	nanos time;
};

struct trace *trace_new(struct row_stream stream, struct catalog *items, struct trace_extent extent)
{
	struct trace *trace = g_new(struct trace, 1);

	*trace = (struct trace){stream, items, extent, catalog_count(items), .time = extent.first};
	return trace;
}

void trace_free(struct trace *trace)
{
	trace->stream.free(trace->stream.state);
	catalog_free(trace->items);
	g_free(trace);
}

static bool fail_as_changed(GError **error)
{
	if (error && !*error)
		error_set(error, "the input changed while it was being read");
	return false;
}

bool row_stream_next(const struct row_stream *stream, struct trace_row *row, GError **error)
{
	return stream->next(stream->state, row, error) || fail_as_changed(error);
}

/* Rows that were appended to a file after it was checked are no part of the trace. */
bool trace_next(struct trace *trace, struct trace_row *row, GError **error)
{
	if (trace->rows_read == trace->extent.rows)
		return false;
	if (!row_stream_next(&trace->stream, row, error))
		return false;
	if (row->time < trace->time || row->index >= trace->item_count)
		return fail_as_changed(error);
	row->item = catalog_name(trace->items, row->index);
	trace->time = row->time;
	trace->rows_read++;
	return true;
}

double trace_progress(const struct trace *trace)
{
	return (double)trace->rows_read / (double)trace->extent.rows;
}

struct trace_extent trace_extent(const struct trace *trace)
{
	return trace->extent;
}

size_t trace_item_count(const struct trace *trace)
{
	return trace->item_count;
}

struct span trace_item(const struct trace *trace, size_t index)
{
	return catalog_name(trace->items, index);
}

bool trace_is_synthetic(const struct trace *trace)
{
	return trace->stream.is_synthetic;
}
