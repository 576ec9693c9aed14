#include "net/io/access.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>

const char *const role_names[ROLE_COUNT] = {"subscribe", "publish", "join"};

/* A repository is sent whatever it asks for, so whoever may join may subscribe. */
static const rights granted[ROLE_COUNT] = {
	[ROLE_SUBSCRIBE] = RIGHT(ROLE_SUBSCRIBE),
	[ROLE_PUBLISH] = RIGHT(ROLE_PUBLISH),
	[ROLE_JOIN] = RIGHT(ROLE_JOIN) | RIGHT(ROLE_SUBSCRIBE),
};

void access_clear(struct access *access)
{
	for (enum role role = 0; role < ROLE_COUNT; role++)
		g_clear_pointer(&access->tokens[role], g_free);
	g_clear_pointer(&access->verifier, verifier_free);
}

bool access_is_guarded(const struct access *access)
{
	for (enum role role = 0; role < ROLE_COUNT; role++)
		if (access->tokens[role])
			return true;
	return access->open || access->verifier;
}

rights access_anonymous(const struct access *access)
{
	return access_is_guarded(access) ? access->open : ALL_RIGHTS;
}

bool access_lets_nodes_join(const struct access *access)
{
	return access->tokens[ROLE_JOIN] || access_anonymous(access) & RIGHT(ROLE_JOIN);
}

/* Digests are compared, so that the time does not depend on where the tokens differ or end. */
bool tokens_match(struct span a, struct span b)
{
	unsigned char digests[2][SHA256_DIGEST_LENGTH];

	return SHA256((const unsigned char *)a.bytes, a.length, digests[0]) &&
	       SHA256((const unsigned char *)b.bytes, b.length, digests[1]) &&
	       CRYPTO_memcmp(digests[0], digests[1], SHA256_DIGEST_LENGTH) == 0;
}

rights access_grant(const struct access *access, struct span token)
{
	rights held = 0;

	if (access_anonymous(access) == ALL_RIGHTS)
		return ALL_RIGHTS;
	for (enum role role = 0; role < ROLE_COUNT; role++)
		if (access->tokens[role] && tokens_match(token, span_of(access->tokens[role])))
			held |= granted[role];
	return held ? held | access->open : 0;
}

rights access_grant_signed(const struct access *access, const struct token_claims *claims)
{
	return access->open | (claims->may_subscribe ? RIGHT(ROLE_SUBSCRIBE) : 0) |
	       (claims->may_publish ? RIGHT(ROLE_PUBLISH) : 0);
}

struct scope *access_publishable(const struct access *access, const struct token_claims *claims)
{
	return access->open & RIGHT(ROLE_PUBLISH) ? NULL : claims->publishable;
}

bool access_check(const struct access *access, rights held, enum role role, GError **error)
{
	const char *name = role_names[role];

	if (held & RIGHT(role))
		return true;
	if (access->tokens[role])
		return error_set(error, "to %s here takes the %s token", name, name);
	if (access->verifier && role != ROLE_JOIN)
		return error_set(error, "to %s here takes a signed token", name);
	return error_set(error, "nobody may %s here: the node needs --%s-token-file, or --open %s",
	                 name, name, name);
}
