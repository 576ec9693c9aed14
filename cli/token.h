/* Tokens come from a file or the environment, never from a command line that others can see. */
#pragma once

#include "net/token/key.h"

/* Reads the file, or else (NULL) the variable. The caller frees *token, NULL if there is none. */
bool token_read(const char *path, const char *variable, char **token, GError **error);

struct token_key *token_read_key(const char *path, enum key_use use, GError **error);
