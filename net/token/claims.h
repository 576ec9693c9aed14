/* What a signed token says of its holder. */
#pragma once

#include "base/nanos.h"
#include "core/value/quota.h"
#include "net/token/key.h"

/* The domain of every refusal of a token. */
#define TOKEN_ERROR g_quark_from_static_string("nearcast-token")

enum token_error {
	TOKEN_WRONG,
	TOKEN_EXPIRED,
	TOKEN_BUSY, /* it may be shown again later */
};

struct token_claims {
	nanos not_before; /* these two are since 1970 */
	nanos expiry;
	struct scope *readable;
	struct scope *publishable;
	bool may_subscribe; /* to anything at all */
	bool may_publish;
	struct quota limits;
	char *holder;          /* its "sub", or else its patterns, as JSON */
	char *account;         /* its "sub", or else a digest of all its claims */
	struct token_key *key; /* that signed them */
};

/*
 * Reads claims whose signature has been checked. Their "aud" must name `audience`, or be absent if
 * that is NULL. Returns NULL with a TOKEN_WRONG error.
 */
struct token_claims *token_claims_parse(const char *json, struct token_key *key,
                                        const char *audience, GError **error);
struct token_claims *token_claims_ref(struct token_claims *claims);
void token_claims_unref(struct token_claims *claims);

bool token_claims_check_time(const struct token_claims *claims, nanos since_1970, GError **error);
