/* What commands tell the user on stderr. Progress bars appear only on a terminal. */
#pragma once

#include "common/error.h"

#include <stdio.h>

/* Prints "nearcast: ..." as a line of its own, clear of any progress bar. */
void terminal_note(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Prints the error, frees it, and returns EXIT_FAILURE. */
int terminal_fail(GError *error);

/* Draws the progress bar, at most ten times a second. `done` runs from 0 to 1. */
void terminal_progress(const char *label, double done);
void terminal_progress_end(void);
