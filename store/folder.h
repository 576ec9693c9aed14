/* The folder that a store lives in. */
#pragma once

#include "common/error.h"

/* Returns the default folder of a source that listens at HOST:PORT. The caller frees it. */
char *folder_default(const char *address);

/* Makes the folder and any missing parents, for their owner alone, and syncs them to disk. */
bool folder_make(const char *folder, GError **error);

/* Lets only its owner read a file, which may have come from a backup with any mode. */
void folder_keep_private(const char *path);

/* Opens a file to read and write, making it if need be. Returns the descriptor, or -1. */
int folder_open_private(const char *path, GError **error);
