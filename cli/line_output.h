/* Standard output for a command that a signal may end at any time: only whole lines get out. */
#pragma once

#include "common/error.h"

#include <signal.h>
#include <stdio.h>

/* Writes the lines and empties them. Once *stop is set, it no longer waits for a stalled reader. */
bool line_output_write(GString *lines, const volatile sig_atomic_t *stop, GError **error);

/* A stream that appends to `lines`. The caller closes it. */
FILE *line_output_collector(GString *lines);
