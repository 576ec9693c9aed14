/* Who may do what at a node. */
#pragma once

#include "net/token/verifier.h"

#include <stdint.h>

enum role { ROLE_SUBSCRIBE, ROLE_PUBLISH, ROLE_JOIN, ROLE_COUNT };

/* A set of roles. */
typedef uint8_t rights;

#define RIGHT(role) ((rights)(1 << (role)))
#define ALL_RIGHTS ((rights)(RIGHT(ROLE_COUNT) - 1))

extern const char *const role_names[ROLE_COUNT];

/* All zeros lets anyone do anything. With any member set, whatever is not granted is refused. */
struct access {
	char *tokens[ROLE_COUNT];
	struct verifier *verifier; /* of signed tokens, or NULL */
	rights open;               /* need no token */
};

void access_clear(struct access *access);

bool access_is_guarded(const struct access *access);

/* What someone without a token may do. */
rights access_anonymous(const struct access *access);

bool access_lets_nodes_join(const struct access *access);

/* Compares in constant time. */
bool tokens_match(struct span a, struct span b);

/* What the holder of a static token may do, or 0 for any other token. */
rights access_grant(const struct access *access, struct span token);
rights access_grant_signed(const struct access *access, const struct token_claims *claims);
/* The items that the holder may publish. NULL, for all, where publishing is open. */
struct scope *access_publishable(const struct access *access, const struct token_claims *claims);

/* Whether the rights include the role. The error says which token it takes. */
bool access_check(const struct access *access, rights held, enum role role, GError **error);
