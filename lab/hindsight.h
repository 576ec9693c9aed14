/* Evaluates derived items over a recorded trace, in the trace's own time. */
#pragma once

#include "traces/trace.h"
#include "traces/writer.h"

struct hindsight;

/* The trace must outlast it. */
struct hindsight *hindsight_new(struct trace *trace);
void hindsight_free(struct hindsight *hindsight);

/* The expression starts with "=". It can read the trace's items, and earlier definitions. */
bool hindsight_define(struct hindsight *hindsight, struct span name, struct span expression,
                      GError **error);

/* Writes each definition's first number and every change after it, up to the trace's last row. */
bool hindsight_run(struct hindsight *hindsight, struct trace_writer *writer, GError **error);
