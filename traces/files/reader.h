/* The observations of one file, in the file's order. */
#pragma once

#include "traces/files/first_pass.h"
#include "traces/rows/stream.h"

struct reader;

/*
 * Takes over the sheet, and reads it through once: to check it, to learn how it is written
 * and to enter its items in the catalog, which must outlast the reader.
 */
struct reader *reader_open(struct sheet *sheet, const struct trace_settings *settings,
                           struct catalog *items, GError **error);
void reader_free(struct reader *reader);

const struct first_pass *reader_findings(const struct reader *reader);

/* The stream owns the reader. If the newest row is first, it has a row's values right to left. */
struct row_stream reader_stream(struct reader *reader);
