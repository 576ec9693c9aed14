/* Evaluates derived items over a recorded trace, in the trace's own time. */
#pragma once

#include "traces/trace.h"
#include "traces/writer.h"

struct trace_evaluator;

/* The trace must outlast the evaluator. */
struct trace_evaluator *trace_evaluator_new(struct trace *trace);
void trace_evaluator_free(struct trace_evaluator *evaluator);

/* The expression starts with "=". It can read the trace's items, and earlier definitions. */
bool trace_evaluator_define(struct trace_evaluator *evaluator, struct span name,
                            struct span expression, GError **error);

/* Writes each definition's first number and every change after it, up to the trace's last row. */
bool trace_evaluator_run(struct trace_evaluator *evaluator, struct trace_writer *writer,
                         GError **error);
