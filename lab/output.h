/* Writing results: users' text stays text, and no failed write goes unnoticed. */
#pragma once

#include "common/error.h"

#include <stdio.h>

/* Like g_string_append_printf(), but escapes the arguments for HTML or SVG. */
void html_append(GString *out, const char *format, ...) G_GNUC_PRINTF(2, 3);

/*
 * Before the work begins: refuses a path that cannot be written, or that is one of the `inputs`,
 * which end with NULL. A path of NULL, for an output that nobody asked for, is fine.
 */
bool output_check(const char *path, const char *const *inputs, GError **error);

FILE *output_open(const char *path, GError **error);
/* Fails if any write to it has. */
bool output_close(FILE *file, const char *path, GError **error);
bool output_save(const char *path, const GString *text, GError **error);
