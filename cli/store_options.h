/* Where a source keeps its items. */
#pragma once

#include "cli/arguments.h"
#include "common/error.h"

extern const struct command_option store_option_list[];

/*
 * Makes the folder for a source whose socket is bound to `address`. Sets `folder`, which the caller
 * frees, or leaves it NULL if the source is to keep nothing.
 */
bool store_options_make_folder(const struct arguments *arguments, const char *address,
                               char **folder, GError **error);

/* A repository's folder, which is not made until it is needed; or NULL. The caller frees it. */
char *store_options_repository_folder(const struct arguments *arguments, const char *const *seeds);
