/* Turns what a user names into plain UTF-8 files that can be read more than once. */
#pragma once

#include "formats/sheet.h"
#include "traces/settings.h"

/* Takes over the file, whatever it returns. */
typedef bool input_visitor(void *context, struct input input, GError **error);

/* Visits a file, standard input ("-"), a download, or each member if one of these is an archive. */
bool input_each(const char *location, const struct trace_settings *settings, input_visitor *visit,
                void *context, GError **error);
