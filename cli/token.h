/* Tokens come from a file or the environment, never from a command line that others can see. */
#pragma once

#include "net/token/key.h"

/*
 * Reads a token from the file, or from the variable if `path` is NULL. The caller frees *token,
 * which is NULL if there is none.
 */
bool token_read(const char *path, const char *variable, char **token, GError **error);

/* Reads a secret, or a key in PEM. The caller releases it. */
struct token_key *token_read_key(const char *path, enum key_use use, GError **error);
