/* The observations of one file, in the file's order. */
#pragma once

#include "formats/sheet.h"
#include "traces/rows/stream.h"

struct reader;

/*
 * Takes over the sheet, and reads it through once: to check it, to learn how it is written
 * and to enter its items in the catalog, which must outlast the reader.
 */
struct reader *reader_open(struct sheet *sheet, const struct trace_settings *settings,
                           struct catalog *items, GError **error);
void reader_free(struct reader *reader);

struct trace_extent reader_extent(const struct reader *reader);
bool reader_is_sorted(const struct reader *reader);
/* If so, the stream also has each row's values from right to left, so that it is wholly reversed.
 */
bool reader_is_newest_first(const struct reader *reader);

/* The stream owns the reader. */
struct row_stream reader_stream(struct reader *reader);
