/* Writes results to files, so that no failed write goes unnoticed. */
#pragma once

#include "common/error.h"

#include <stdio.h>

/*
 * Refuses a path that cannot be written, or that is one of the `inputs`, which end with NULL. Call
 * this before the work begins. A path of NULL, for an output that nobody asked for, is fine.
 */
bool output_check(const char *path, const char *const *inputs, GError **error);

FILE *output_open(const char *path, GError **error);
/* Fails if any write to the file has failed. */
bool output_close(FILE *file, const char *path, GError **error);
bool output_save(const char *path, const GString *text, GError **error);
