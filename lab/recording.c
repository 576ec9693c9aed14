#include "lab/recording.h"

#define SECONDS_PER_YEAR (365.25 * 24 * 3600)

static bool record_rows(struct recording *recording, struct trace *trace, GError **error)
{
	size_t rows = trace_extent(trace).rows;
	GError *failure = NULL;
	struct trace_row row;

	while (recording->row_count < rows && trace_next(trace, &row, &failure)) {
		const char *value = g_string_chunk_insert_len(recording->texts, row.value.text,
		                                              row.value.length);

		recording->rows[recording->row_count++] =
			(struct recorded_row){row.time, value, row.index};
		if (!recording->first_values[row.index])
			recording->first_values[row.index] = value;
	}
	if (failure)
		g_propagate_error(error, failure);
	return !failure;
}

static bool check_length(const struct recording *recording, GError **error)
{
	/* The length is worked out in seconds, since it might overflow in nanoseconds. */
	double length = nanos_to_seconds(recording->rows[recording->row_count - 1].time) -
	                nanos_to_seconds(recording->rows[0].time);

	return length <= RECORDING_MAX_YEARS * SECONDS_PER_YEAR ||
	       error_set(error,
	                 "the trace spans more than %d years; shorten it with --from or --to",
	                 RECORDING_MAX_YEARS);
}

static struct recording *record(struct trace *trace, GError **error)
{
	size_t rows = trace_extent(trace).rows, items = trace_item_count(trace);

	if (rows > RECORDING_MAX_ROWS) {
		error_set(error,
		          "the trace has %zu rows, and a simulation takes at most %d; shorten it",
		          rows, RECORDING_MAX_ROWS);
		return NULL;
	}
	g_autoptr(recording_type) made = g_new(struct recording, 1);

	*made = (struct recording){.rows = g_new(struct recorded_row, rows),
	                           .items = g_ptr_array_new(),
	                           .first_values = g_new0(const char *, items),
	                           .numbers = g_hash_table_new(g_str_hash, g_str_equal),
	                           .texts = g_string_chunk_new(65536)};
	for (size_t item = 0; item < items; item++) {
		char *name = g_string_chunk_insert(made->texts, trace_item(trace, item).bytes);

		g_ptr_array_add(made->items, name);
		g_hash_table_insert(made->numbers, name, GSIZE_TO_POINTER(item + 1));
	}
	return record_rows(made, trace, error) && check_length(made, error) ? g_steal_pointer(&made)
	                                                                    : NULL;
}

struct recording *recording_new(struct trace *trace, GError **error)
{
	struct recording *recording = trace ? record(trace, error) : NULL;

	g_clear_pointer(&trace, trace_free);
	return recording;
}

void recording_free(struct recording *recording)
{
	g_free(recording->rows);
	g_ptr_array_unref(recording->items);
	g_free((void *)recording->first_values);
	g_hash_table_unref(recording->numbers);
	g_string_chunk_free(recording->texts);
	g_free(recording);
}

bool recording_find(const struct recording *recording, const char *name, size_t *item)
{
	size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(recording->numbers, name));

	*item = place - 1;
	return place > 0;
}
