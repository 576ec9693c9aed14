/* What a report says of how it was made. */
#pragma once

#include "cli/arguments.h"

/*
 * Sentences that name the traces, the given options of the lists, and the axes of a sweep. Those
 * are "OPTION=A,B,..." and end with NULL, or are NULL. The caller frees the text.
 */
char *settings_describe(const struct arguments *arguments,
                        const struct command_option *const *lists, const char *const *axes);
