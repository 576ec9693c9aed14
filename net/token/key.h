/* A key for JSON Web Tokens. Its kind decides the one algorithm that it goes with. */
#pragma once

#include "common/error.h"

enum { LEAST_SECRET_LENGTH = 32, LEAST_RSA_BITS = 2048 };

enum key_use { KEY_VERIFIES, KEY_SIGNS };

struct token_key;

/* `text` is one line of secret, or a key in PEM: a public one to verify, a private one to sign. */
struct token_key *token_key_new(const char *text, enum key_use use, GError **error);
struct token_key *token_key_ref(struct token_key *key);
void token_key_unref(struct token_key *key);

bool token_key_equals(const struct token_key *a, const struct token_key *b);
/* Such as "HS256". */
const char *token_key_algorithm(const struct token_key *key);

/* Returns the token's claims as JSON, or NULL unless this key signed it. The caller frees them. */
char *token_key_verify(const struct token_key *key, const char *token);
/* Returns a token with the claims, which are JSON. The caller frees it. */
char *token_key_sign(const struct token_key *key, const char *claims, GError **error);
