#include "tests/support/signing.h"

#include <string.h>

static void append_encoded(GString *out, const void *bytes, size_t length)
{
	g_autofree char *text = g_base64_encode(bytes, length);

	g_strdelimit(g_strdelimit(text, "+", '-'), "/", '_');
	g_string_append_len(out, text, (gssize)strcspn(text, "="));
}

const char *token_forge(const char *header, const char *claims, GChecksumType hash,
                        const char *secret)
{
	g_autoptr(GString) token = g_string_new(NULL);
	g_autofree char *json = g_strdelimit(g_strdup(claims), "'", '"');
	guint8 signature[64];
	gsize length = secret ? sizeof(signature) : 0;

	append_encoded(token, header, strlen(header));
	append_encoded(g_string_append_c(token, '.'), json, strlen(json));
	if (secret) {
		g_autoptr(GHmac) hmac = g_hmac_new(hash, (const guchar *)secret, strlen(secret));

		g_hmac_update(hmac, (const guchar *)token->str, (gssize)token->len);
		g_hmac_get_digest(hmac, signature, &length);
	}
	append_encoded(g_string_append_c(token, '.'), signature, length);
	return g_intern_string(token->str);
}

const char *token_lasting(double seconds, const char *members)
{
	g_autofree char *claims = g_strdup_printf(
		"{'exp':%.3f,%s}", (double)g_get_real_time() / G_USEC_PER_SEC + seconds, members);

	return token_forge(HS256_HEADER, claims, G_CHECKSUM_SHA256, SIGNING_SECRET);
}
