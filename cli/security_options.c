#include "cli/security_options.h"

#include "cli/token.h"

const struct command_option security_option_list[] = {
	{"subscribe-token-file", "FILE", NULL,
         .help = "read the token for reading from this file, or else from "
                 "NEARCAST_SUBSCRIBE_TOKEN",
         .heading = "Tokens and TLS"},
	{"publish-token-file", "FILE", NULL,
         .help = "read the token for publishing from this file, or else from "
                 "NEARCAST_PUBLISH_TOKEN"},
	{"join-token-file", "FILE", NULL,
         .help = "read the token that nodes share from this file, or else from "
                 "NEARCAST_JOIN_TOKEN"},
	{"token-key-file", "FILE", NULL,
         .help = "also accept signed tokens; the file has their secret, or a public key in PEM",
         .repeats = true},
	{"token-audience", "NAME", NULL,
         .help = "take only signed tokens whose \"aud\" names this"},
	{"open", "ROLE,...", NULL,
         .help = "let anyone subscribe, publish or join; once there is a token, a role that "
                 "has none is closed unless it is named here",
         .repeats = true},
	{"tls-cert", "FILE", NULL,
         .help = "the node's certificate, which turns TLS on for all its connections"},
	{"tls-key", "FILE", NULL, .help = "the certificate's key, unless that file holds it too"},
	{"tls-ca", "FILE", NULL,
         .help = "trust these authorities for other nodes, instead of the system's"},
	{0},
};

static enum role role_named(const struct arguments *arguments, const char *name)
{
	for (enum role role = 0; role < ROLE_COUNT; role++)
		if (!g_ascii_strcasecmp(name, role_names[role]))
			return role;
	arguments_reject(arguments, "--open takes subscribe, publish or join, not %s",
	                 quote(name).text);
}

static rights read_open_roles(const struct arguments *arguments)
{
	g_auto(GStrv) names = arguments_list(arguments, "open");
	rights open = 0;

	for (char **name = names; *name; name++)
		open |= RIGHT(role_named(arguments, *name));
	return open;
}

static bool read_token(const struct arguments *arguments, struct access *access, enum role role,
                       GError **error)
{
	const char *name = role_names[role];
	g_autofree char *option = g_strconcat(name, "-token-file", NULL);
	g_autofree char *upper = g_ascii_strup(name, -1);
	g_autofree char *variable = g_strconcat("NEARCAST_", upper, "_TOKEN", NULL);

	if (!token_read(arguments_text(arguments, option), variable, &access->tokens[role], error))
		return false;
	if (access->tokens[role] && access->open & RIGHT(role))
		arguments_reject(arguments, "there is a %s token and --open %s; drop one of them",
		                 name, name);
	return true;
}

static bool read_keys(const struct arguments *arguments, struct access *access, GError **error)
{
	const char *const *paths = arguments_texts(arguments, "token-key-file");
	const char *audience = arguments_text(arguments, "token-audience");

	if (g_strv_length((GStrv)paths) > MAX_TOKEN_KEYS)
		arguments_reject(arguments, "--token-key-file may be given at most %d times",
		                 MAX_TOKEN_KEYS);
	if (audience && !*paths)
		arguments_reject(arguments, "--token-audience needs --token-key-file");
	if (*paths)
		access->verifier = verifier_new(audience);
	for (; *paths; paths++) {
		struct token_key *key = token_read_key(*paths, KEY_VERIFIES, error);

		if (!key)
			return false;
		verifier_add_key(access->verifier, key);
	}
	return true;
}

static bool read_tls(const struct arguments *arguments, struct tls **tls, GError **error)
{
	const char *certificate = arguments_text(arguments, "tls-cert");
	const char *key = arguments_text(arguments, "tls-key");
	const char *authorities = arguments_text(arguments, "tls-ca");

	*tls = NULL;
	if (!certificate && (key || authorities))
		arguments_reject(arguments,
		                 "--%s needs --tls-cert, without which a node has no TLS",
		                 key ? "tls-key" : "tls-ca");
	if (!certificate)
		return true;
	struct tls_fault fault;

	*tls = tls_new(certificate, key ? key : certificate, authorities, &fault);
	abort_unless_allocated(*tls || fault.path);
	return *tls || error_set(error, "cannot use %s as %s, in PEM: %s", quote(fault.path).text,
	                         fault.purpose, fault.cause);
}

bool security_options_read(const struct arguments *arguments, struct access *access,
                           struct tls **tls, GError **error)
{
	bool is_read = true;

	*access = (struct access){.open = read_open_roles(arguments)};
	for (enum role role = 0; is_read && role < ROLE_COUNT; role++)
		is_read = read_token(arguments, access, role, error);
	if (is_read && read_keys(arguments, access, error) && read_tls(arguments, tls, error))
		return true;
	access_clear(access);
	return false;
}
