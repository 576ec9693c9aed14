/* A node's keys, and the tokens whose signatures it has checked lately. */
#pragma once

#include "net/token/claims.h"

enum { MAX_TOKEN_KEYS = 8 };

struct verifier;

/* `audience` is as for token_claims_parse(), and is copied. */
struct verifier *verifier_new(const char *audience);
void verifier_free(struct verifier *verifier);

/* Takes over the key. */
void verifier_add_key(struct verifier *verifier, struct token_key *key);
bool verifier_has_key(const struct verifier *verifier, const struct token_key *key);

/* Whether it has the three parts of a JSON Web Token. */
bool token_looks_signed(struct span token);

/* Both return claims, even expired ones, which the caller releases. Recalling is cheap. */
struct token_claims *verifier_recall(const struct verifier *verifier, struct span token);
struct token_claims *verifier_check(struct verifier *verifier, struct span token, GError **error);
