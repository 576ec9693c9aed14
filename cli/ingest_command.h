/* What `poll` and `bridge` have in common. */
#pragma once

#include "cli/arguments.h"
#include "ingest/outbox.h"

/* --prefix. */
extern const struct command_option ingest_options[];

/* The only operand. Exits unless there is exactly one. */
const char *ingest_command_url(const struct arguments *arguments);

/*
 * Connects to the source, lets `fill` run, and returns the exit status. Nothing keeps the items
 * current after that, so they go NaN, unless `leaves_values`.
 */
int ingest_command_run(const struct arguments *arguments,
                       bool (*fill)(const void *options, struct outbox *outbox, GError **error),
                       const void *options, bool leaves_values);
