/* What the benchmarks share. A benchmark that cannot go on says why, and exits. */
#pragma once

#include "common/process.h"
#include "lab/report/results.h"
#include "traces/trace.h"

void harness_require(bool condition, const char *failure);
/* Takes the error, which may be NULL. */
void harness_check(GError *error);

/* The trace at `path`, or one made to the recipe if that is NULL or empty. */
struct trace *harness_open_trace(const char *path, const struct trace_recipe *recipe);

/* As process_spawn(). */
struct process *harness_spawn(const char *name, const char *const *words,
                              const struct process_options *options);
/* A source on a free loopback port, ready to serve. */
struct process *harness_start_source(const char *nearcast);

/* Removes the files in a folder that is the benchmark's own, if it is there. */
void harness_empty_folder(const char *folder);

/* The port of HOST:PORT. */
int harness_port(const char *address);

/* Waits for a process, which must end with status 0 or by the benchmark's SIGKILL, and frees it. */
struct process_end harness_reap(struct process *process);

/* Adds an empty row to the results, and returns it. */
json_object *harness_add_row(json_object *results);
/* Adds a measurement, to the three digits that it can claim. */
void harness_add_figure(json_object *row, const char *key, double figure);
void harness_print(json_object *results);
