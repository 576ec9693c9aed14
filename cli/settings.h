/* What a report says of how it was made. */
#pragma once

#include "cli/arguments.h"

/*
 * Returns sentences that name the traces, the given options of the lists, and the axes of a sweep.
 * Each axis is "OPTION=A,B,..."; `axes` ends with NULL, or is NULL. The caller frees the text.
 */
char *settings_describe(const struct arguments *arguments,
                        const struct command_option *const *lists, const char *const *axes);
