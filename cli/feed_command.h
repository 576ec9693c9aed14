/* What `poll` and `bridge` have in common. */
#pragma once

#include "cli/arguments.h"
#include "ingest/intake.h"

/* --prefix. */
extern const struct command_option feed_options[];

/* The one operand. */
const char *feed_command_url(const struct arguments *arguments);

/*
 * Connects to the source, lets `fill` run, and returns the exit status. Nobody vouches for the
 * items after that, so they go NaN, unless `leaves_values`.
 */
int feed_command_run(const struct arguments *arguments,
                     bool (*fill)(const void *options, struct intake *intake, GError **error),
                     const void *options, bool leaves_values);
