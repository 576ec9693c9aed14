/* Writes the normal form: CSV with the header time,item,value. */
#pragma once

#include "base/nanos.h"
#include "core/value/name.h"
#include "core/value/value.h"

#include <stdio.h>

struct trace_writer;

/* Writes the header. A failure to write shows in ferror(out). */
struct trace_writer *trace_writer_new(FILE *out);
void trace_writer_add(struct trace_writer *writer, nanos time, struct span item,
                      const struct value *value);
/* Rows are held back until there are many, or until this is called. */
void trace_writer_flush(struct trace_writer *writer);
/* Flushes, and leaves `out` open. */
void trace_writer_free(struct trace_writer *writer);
