/* Files in $TMPDIR that have no name, and so vanish however the process ends. */
#pragma once

#include "common/error.h"

#include <stdio.h>

/* The limit on the size of one file, which holds what is downloaded, unpacked or piped. */
#define SCRATCH_LIMIT (G_GUINT64_CONSTANT(16) << 30)

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

FILE *scratch_new(GError **error);

bool scratch_write(FILE *scratch, const void *bytes, size_t length, GError **error);

/* Checks that all was written, and goes back to the start. */
bool scratch_finish(FILE *scratch, GError **error);
