/* A trace kept in memory, so that any number of runs can read it, at the same time too. */
#pragma once

#include "traces/trace.h"

enum { RECORDING_MAX_ROWS = 200000000, RECORDING_MAX_YEARS = 290 };

struct recorded_row {
	nanos time;
	const char *value;
	size_t item;
};

struct recording {
	struct recorded_row *rows; /* at least one */
	size_t row_count;
	GPtrArray *items; /* their names */
	const char **first_values;
	/* The rest is private. */
	GHashTable *numbers;
	GStringChunk *texts;
};

/*
 * Reads the trace to its end, and frees it. Returns NULL at an error. `trace` may be the NULL of a
 * failed open, whose error is then left as it is.
 */
struct recording *recording_new(struct trace *trace, GError **error);
void recording_free(struct recording *recording);

typedef struct recording recording_type;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(recording_type, recording_free)

bool recording_find(const struct recording *recording, const char *name, size_t *item);

static inline nanos recording_length(const struct recording *recording)
{
	return recording->rows[recording->row_count - 1].time - recording->rows[0].time;
}
