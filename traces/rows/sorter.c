/* Rows are sorted in batches, which go to the file as runs; the runs are then merged. */
#include "traces/rows/sorter.h"

#include "common/scratch.h"

#include <errno.h>
#include <unistd.h>

enum { BATCH_ROWS = 1 << 17, MOST_REVERSED = 1 << 22, RUN_BUFFER = 1 << 13 };

/* One row, in a batch or in the file. The text of its value follows. */
struct __attribute__((packed)) record {
	nanos time;
	uint32_t index;
	uint8_t length;
};

struct key {
	nanos time;
	uint32_t offset; /* of the record in the batch */
	uint32_t leader; /* the offset of the first row of its group; a group comes out reversed */
};

struct run {
	off_t next; /* what is still to be read lies between these two */
	off_t end;
	struct record head;
	size_t at; /* of the head in the buffer */
	size_t filled;
	char buffer[RUN_BUFFER];
};

struct sorter {
	FILE *file;
	GByteArray *batch;
	GArray *keys;
	GSequence *runs; /* once finished, by their heads */
};

struct sorter *sorter_new(GError **error)
{
	FILE *file = scratch_new(error);

	if (!file)
		return NULL;
	struct sorter *sorter = g_new(struct sorter, 1);

	*sorter = (struct sorter){file, g_byte_array_new(),
	                          g_array_new(FALSE, FALSE, sizeof(struct key)),
	                          g_sequence_new(g_free)};
	return sorter;
}

void sorter_free(struct sorter *sorter)
{
	fclose(sorter->file);
	g_byte_array_unref(sorter->batch);
	g_array_unref(sorter->keys);
	g_sequence_free(sorter->runs);
	g_free(sorter);
}

static int compare_keys(const void *first, const void *second)
{
	const struct key *a = first;
	const struct key *b = second;

	if (a->time != b->time)
		return a->time < b->time ? -1 : 1;
	return (a->leader != b->leader ? a->leader < b->leader : a->offset > b->offset) ? -1 : 1;
}

/* Among rows of one time, the row from the earlier run comes first. */
static int compare_runs(const void *first, const void *second, G_GNUC_UNUSED void *unused)
{
	const struct run *a = first;
	const struct run *b = second;

	if (a->head.time != b->head.time)
		return a->head.time < b->head.time ? -1 : 1;
	return (a->end > b->end) - (a->end < b->end);
}

static bool write_run(struct sorter *sorter, GError **error)
{
	g_autoptr(GByteArray) sorted = g_byte_array_sized_new(sorter->batch->len);
	struct run *run = g_new0(struct run, 1);

	g_array_sort(sorter->keys, compare_keys);
	for (guint i = 0; i < sorter->keys->len; i++) {
		const void *bytes =
			sorter->batch->data + g_array_index(sorter->keys, struct key, i).offset;

		g_byte_array_append(sorted, bytes,
		                    (guint)sizeof(struct record) +
		                            ((const struct record *)bytes)->length);
	}
	run->next = ftello(sorter->file);
	run->end = run->next + sorted->len;
	g_sequence_append(sorter->runs, run);
	g_array_set_size(sorter->keys, 0);
	g_byte_array_set_size(sorter->batch, 0);
	return scratch_write(sorter->file, sorted->data, sorted->len, error);
}

bool sorter_add(struct sorter *sorter, const struct trace_row *row, bool goes_before,
                GError **error)
{
	const struct record record = {row->time, (uint32_t)row->index, row->value.length};
	GArray *keys = sorter->keys;

	if (!goes_before && keys->len >= BATCH_ROWS && !write_run(sorter, error))
		return false;
	if (keys->len == BATCH_ROWS + MOST_REVERSED)
		return error_set(
			error,
			"more values have one time than the limit of %d; put the oldest row first",
			MOST_REVERSED);
	const guint offset = sorter->batch->len;
	const struct key key = {row->time, offset,
	                        goes_before ? g_array_index(keys, struct key, keys->len - 1).leader
	                                    : offset};

	g_array_append_val(keys, key);
	g_byte_array_append(sorter->batch, (const guint8 *)&record, sizeof(record));
	g_byte_array_append(sorter->batch, (const guint8 *)row->value.text, record.length);
	return true;
}

/* Brings the whole of the run's next record into its buffer. */
static bool load_head(const struct sorter *sorter, struct run *run, GError **error)
{
	size_t kept = run->filled - run->at;

	if (kept < sizeof(run->head) + VALUE_MAX_LENGTH && run->next < run->end) {
		size_t wanted = MIN(RUN_BUFFER - kept, (size_t)(run->end - run->next));

		memmove(run->buffer, run->buffer + run->at, kept);
		if (pread(fileno(sorter->file), run->buffer + kept, wanted, run->next) !=
		    (ssize_t)wanted)
			return error_set(error, "cannot read a temporary file: %s",
			                 g_strerror(errno));
		run->next += (off_t)wanted;
		run->filled = kept + wanted;
		run->at = 0;
	}
	memcpy(&run->head, run->buffer + run->at, sizeof(run->head));
	return true;
}

bool sorter_finish(struct sorter *sorter, GError **error)
{
	if ((sorter->keys->len > 0 && !write_run(sorter, error)) ||
	    !scratch_finish(sorter->file, error))
		return false;
	for (GSequenceIter *each = g_sequence_get_begin_iter(sorter->runs);
	     !g_sequence_iter_is_end(each); each = g_sequence_iter_next(each))
		if (!load_head(sorter, g_sequence_get(each), error))
			return false;
	g_sequence_sort(sorter->runs, compare_runs, NULL);
	return true;
}

static bool sorter_next(void *state, struct trace_row *row, GError **error)
{
	struct sorter *sorter = state;
	GSequenceIter *first = g_sequence_get_begin_iter(sorter->runs);

	if (g_sequence_iter_is_end(first))
		return false;
	struct run *run = g_sequence_get(first);

	row->time = run->head.time;
	row->index = run->head.index;
	value_parse(&row->value, run->buffer + run->at + sizeof(run->head), run->head.length, NULL);
	run->at += sizeof(run->head) + run->head.length;
	if (run->at == run->filled && run->next == run->end) {
		g_sequence_remove(first);
		return true;
	}
	if (!load_head(sorter, run, error))
		return false;
	g_sequence_sort_changed(first, compare_runs, NULL);
	return true;
}

struct row_stream sorter_stream(struct sorter *sorter)
{
	return (struct row_stream){sorter, sorter_next, (GDestroyNotify)sorter_free, false};
}
