/* Writing markup, in which users' text must stay text. */
#pragma once

#include <glib.h>

/* The style sheet has the classes colour0 and dash0, and so on. */
enum { HTML_COLOURS = 8, HTML_DASHES = 4 };

/* Like g_string_append_printf(), but escapes the arguments for HTML or SVG. */
void html_append(GString *out, const char *format, ...) G_GNUC_PRINTF(2, 3);
