#include "net/token/verifier.h"

#include "common/text.h"

#include <openssl/sha.h>

/* The bytes of the tokens that are remembered. Their claims take a few times as much. */
enum { MOST_REMEMBERED = 512 * 1024 };

struct verifier {
	char *audience; /* or NULL */
	GPtrArray *keys;
	GHashTable *checked; /* claims by their tokens' digests */
	size_t remembered;
};

struct verifier *verifier_new(const char *audience)
{
	struct verifier *verifier = g_new(struct verifier, 1);

	*verifier = (struct verifier){
		.audience = g_strdup(audience),
		.keys = g_ptr_array_new_with_free_func((GDestroyNotify)token_key_unref),
		.checked = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
	                                         (GDestroyNotify)g_bytes_unref,
	                                         (GDestroyNotify)token_claims_unref),
	};
	return verifier;
}

void verifier_free(struct verifier *verifier)
{
	g_hash_table_unref(verifier->checked);
	g_ptr_array_unref(verifier->keys);
	g_free(verifier->audience);
	g_free(verifier);
}

void verifier_add_key(struct verifier *verifier, struct token_key *key)
{
	g_ptr_array_add(verifier->keys, key);
}

bool verifier_has_key(const struct verifier *verifier, const struct token_key *key)
{
	for (guint i = 0; i < verifier->keys->len; i++)
		if (token_key_equals(verifier->keys->pdata[i], key))
			return true;
	return false;
}

bool token_looks_signed(struct span token)
{
	size_t dots = 0;

	for (size_t i = 0; i < token.length; i++) {
		char byte = token.bytes[i];

		if (byte == '.')
			dots++;
		else if (!g_ascii_isalnum(byte) && byte != '-' && byte != '_')
			return false;
	}
	return dots == 2;
}

/* Tokens are looked up by digest, so that the timing reveals nothing of other clients' tokens. */
static GBytes *digest_of(struct span token)
{
	unsigned char digest[SHA256_DIGEST_LENGTH];

	abort_unless_allocated(SHA256((const unsigned char *)token.bytes, token.length, digest));
	return g_bytes_new(digest, sizeof(digest));
}

struct token_claims *verifier_recall(const struct verifier *verifier, struct span token)
{
	g_autoptr(GBytes) digest = digest_of(token);
	struct token_claims *claims = g_hash_table_lookup(verifier->checked, digest);

	return claims ? token_claims_ref(claims) : NULL;
}

static void remember(struct verifier *verifier, struct span token, struct token_claims *claims)
{
	verifier->remembered += token.length;
	if (verifier->remembered > MOST_REMEMBERED) {
		g_hash_table_remove_all(verifier->checked);
		verifier->remembered = token.length;
	}
	g_hash_table_replace(verifier->checked, digest_of(token), token_claims_ref(claims));
}

static void refuse_signature(const struct verifier *verifier, GError **error)
{
	g_autoptr(GString) algorithms = g_string_new(NULL);

	for (guint i = 0; i < verifier->keys->len; i++) {
		const char *algorithm = token_key_algorithm(verifier->keys->pdata[i]);

		if (!strstr(algorithms->str, algorithm))
			g_string_append_printf(algorithms, "%s%s", i ? " or " : "", algorithm);
	}
	g_set_error(
		error, TOKEN_ERROR, TOKEN_WRONG,
		"the token is not signed with this node's key, by %s, or its \"typ\" is not JWT",
		algorithms->str);
}

struct token_claims *verifier_check(struct verifier *verifier, struct span token, GError **error)
{
	g_autofree char *text = text_copy(token);

	for (guint i = 0; i < verifier->keys->len; i++) {
		g_autofree char *json = token_key_verify(verifier->keys->pdata[i], text);

		if (!json)
			continue;
		struct token_claims *claims = token_claims_parse(json, verifier->keys->pdata[i],
		                                                 verifier->audience, error);

		if (claims)
			remember(verifier, token, claims);
		return claims;
	}
	refuse_signature(verifier, error);
	return NULL;
}
