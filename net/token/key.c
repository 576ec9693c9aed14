#include "net/token/key.h"

#include <jwt.h>
#include <openssl/err.h>
#include <openssl/pem.h>

struct token_key {
	jwt_alg_t algorithm;
	int length;
	unsigned char text[];
};

static bool check_secret(const char *text, GError **error)
{
	/* Anyone who knows a public key could sign with it, if it were taken for a secret. */
	if (g_regex_match_simple("^(\\{\\s*\"|ssh-|ecdsa-sha2-|MII|MFkw)", text, 0, 0))
		return error_set(error, "it looks like a public key that is not in PEM");
	if (strpbrk(text, "\r\n"))
		return error_set(error, "it must be one line of secret, or a key in PEM");
	if (strlen(text) < LEAST_SECRET_LENGTH)
		return error_set(error,
		                 "a secret of under %d bytes could be guessed from any token; make "
		                 "one with `openssl rand -hex 32`",
		                 LEAST_SECRET_LENGTH);
	return true;
}

static jwt_alg_t algorithm_of(const EVP_PKEY *key)
{
	char curve[32] = "";

	if (EVP_PKEY_is_a(key, "RSA") && EVP_PKEY_get_bits(key) >= LEAST_RSA_BITS)
		return JWT_ALG_RS256;
	EVP_PKEY_get_group_name(key, curve, sizeof(curve), NULL);
	return strcmp(curve, SN_X9_62_prime256v1) ? JWT_ALG_NONE : JWT_ALG_ES256;
}

static bool read_pem(const char *text, enum key_use use, jwt_alg_t *algorithm, GError **error)
{
	BIO *input = BIO_new_mem_buf(text, -1);
	/* The empty password stops OpenSSL from asking for one at the terminal. */
	EVP_PKEY *key = use == KEY_SIGNS ? PEM_read_bio_PrivateKey(input, NULL, NULL, (char *)"")
	                                 : PEM_read_bio_PUBKEY(input, NULL, NULL, (char *)"");
	bool is_read = key;

	*algorithm = key ? algorithm_of(key) : JWT_ALG_NONE;
	EVP_PKEY_free(key);
	BIO_free(input);
	ERR_clear_error();
	if (!is_read && use == KEY_SIGNS)
		return error_set(error, "to sign takes a private key, with no password");
	if (!is_read || (use == KEY_VERIFIES && strstr(text, "PRIVATE KEY-----")))
		return error_set(error, "a node takes only a public key, as `openssl pkey -in "
		                        "PRIVATE.pem -pubout` prints");
	return *algorithm != JWT_ALG_NONE ||
	       error_set(error, "the key must be RSA of at least %d bits, or on the curve P-256",
	                 LEAST_RSA_BITS);
}

struct token_key *token_key_new(const char *text, enum key_use use, GError **error)
{
	jwt_alg_t algorithm = JWT_ALG_HS256;
	size_t length = strlen(text);

	if (strstr(text, "-----BEGIN") ? !read_pem(text, use, &algorithm, error)
	                               : !check_secret(text, error))
		return NULL;
	struct token_key *key = g_rc_box_alloc(sizeof(*key) + length);

	*key = (struct token_key){algorithm, (int)length};
	memcpy(key->text, text, length);
	return key;
}

struct token_key *token_key_ref(struct token_key *key)
{
	return g_rc_box_acquire(key);
}

void token_key_unref(struct token_key *key)
{
	g_rc_box_release(key);
}

bool token_key_equals(const struct token_key *a, const struct token_key *b)
{
	return a->length == b->length && !memcmp(a->text, b->text, (size_t)a->length);
}

const char *token_key_algorithm(const struct token_key *key)
{
	return jwt_alg_str(key->algorithm);
}

/*
 * libjwt uses whichever algorithm the token names, so it would take a public key for the secret of
 * an HS256 token. Hence the check of the algorithm.
 */
char *token_key_verify(const struct token_key *key, const char *token)
{
	jwt_t *jwt = NULL;
	char *claims = NULL;

	if (jwt_decode(&jwt, token, key->text, key->length) == 0 &&
	    jwt_get_alg(jwt) == key->algorithm)
		claims = jwt_get_grants_json(jwt, NULL);
	jwt_free(jwt);
	ERR_clear_error();
	return claims;
}

char *token_key_sign(const struct token_key *key, const char *claims, GError **error)
{
	jwt_t *jwt = NULL;
	char *token = NULL;

	if (jwt_new(&jwt) == 0 && jwt_add_grants_json(jwt, claims) == 0 &&
	    jwt_set_alg(jwt, key->algorithm, key->text, key->length) == 0)
		token = jwt_encode_str(jwt);
	jwt_free(jwt);
	if (!token)
		error_set(error, "cannot sign a token with %s", token_key_algorithm(key));
	return token;
}
