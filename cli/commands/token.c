/* `nearcast token` signs a token. */
#include "cli/token.h"
#include "cli/arguments.h"
#include "cli/terminal.h"
#include "formats/json/json.h"
#include "net/io/limits.h"
#include "net/token/claims.h"

static const struct command_option options[] = {
	{"key-file", "FILE", NULL,
         .help = "the file with the nodes' secret, or a private key in PEM; this is required"},
	{"subscribe", "PATTERN", NULL, .help = "items that the holder may read", .repeats = true},
	{"publish", "PATTERN", NULL, .help = "items that the holder may publish and delete",
         .repeats = true},
	{"ttl", "DURATION", "1h", .help = "how long the token lasts"},
	{"subject", "NAME", NULL, .help = "who the holder is; its tokens share their limits"},
	{"audience", "NAME", NULL, .help = "the nodes' --token-audience, if they have one"},
	{"limit", "NAME=N", NULL, .help = "change a limit, like subscriptions=500",
         .repeats = true},
	{0},
};

static void add_patterns(json_object *claims, const struct arguments *arguments, const char *role)
{
	if (!arguments_given(arguments, role))
		return;
	json_object *list = json_object_new_array();

	for (const char *const *text = arguments_texts(arguments, role); *text; text++)
		json_object_array_add(list, json_object_new_string(*text));
	json_object_object_add(claims, role, list);
}

static void add_limits(json_object *claims, const struct arguments *arguments)
{
	if (!arguments_given(arguments, "limit"))
		return;
	json_object *limits = json_object_new_object();

	for (const char *const *text = arguments_texts(arguments, "limit"); *text; text++) {
		g_auto(GStrv) parts = g_strsplit(*text, "=", 2);
		gint64 number;

		if (g_strv_length(parts) != 2 ||
		    !g_ascii_string_to_signed(parts[1], 10, 0, G_MAXINT64, &number, NULL))
			arguments_reject(arguments, "--limit takes NAME=NUMBER, not %s",
			                 quote(*text).text);
		json_object_object_add(limits, parts[0], json_object_new_int64(number));
	}
	json_object_object_add(claims, "limits", limits);
}

/* The expiry is rounded up to whole seconds, which every JWT library can read. */
static json_object *claims_from(const struct arguments *arguments)
{
	nanos now = g_get_real_time() * MICROSECOND, ttl = arguments_duration(arguments, "ttl");
	const char *subject = arguments_text(arguments, "subject");
	const char *audience = arguments_text(arguments, "audience");
	json_object *claims = json_object_new_object();

	if (ttl <= 0 || ttl > NEVER - SECOND - now)
		arguments_reject(arguments, "--ttl must be more than 0, and under 200 years");
	if (subject)
		json_put_text(claims, "sub", subject);
	if (audience)
		json_put_text(claims, "aud", audience);
	json_object_object_add(claims, "exp", json_object_new_int64((now + ttl - 1) / SECOND + 1));
	add_patterns(claims, arguments, "subscribe");
	add_patterns(claims, arguments, "publish");
	add_limits(claims, arguments);
	return claims;
}

/* The claims are read as a node would read them, so that no token is made that none would take. */
static char *sign(const struct arguments *arguments, struct token_key *key, const char *json,
                  GError **error)
{
	struct token_claims *claims =
		token_claims_parse(json, key, arguments_text(arguments, "audience"), error);

	if (!claims)
		arguments_reject(arguments, "%s", (*error)->message);
	token_claims_unref(claims);
	g_autofree char *token = token_key_sign(key, json, error);

	if (!token || strlen(token) <= MAX_TOKEN_LENGTH)
		return g_steal_pointer(&token);
	error_set(error, "the token would have %zu bytes, and the limit is %d; use fewer patterns",
	          strlen(token), MAX_TOKEN_LENGTH);
	return NULL;
}

static int run(const struct arguments *arguments)
{
	const char *path = arguments_text(arguments, "key-file");
	GError *error = NULL;

	if (!path)
		arguments_reject(arguments, "--key-file is required");
	if (!arguments_given(arguments, "subscribe") && !arguments_given(arguments, "publish"))
		arguments_reject(arguments, "name the items with --subscribe or --publish");
	g_autoptr(json_object) claims = claims_from(arguments);
	struct token_key *key = token_read_key(path, KEY_SIGNS, &error);

	if (!key)
		return terminal_fail(error);
	g_autofree char *token = sign(arguments, key, json_object_to_json_string(claims), &error);

	token_key_unref(key);
	if (!token)
		return terminal_fail(error);
	puts(token);
	return EXIT_SUCCESS;
}

const struct command token_command = {
	.name = "token",
	.summary = "print a signed token that names the items its holder may use",
	.details = "It is a JSON Web Token, which nodes with --token-key-file accept wherever "
		   "they take a token. Its subscriptions end when it expires.",
	.example = "nearcast token --key-file key --subscribe 'us/*' --ttl 8h",
	.options = (const struct command_option *const[]){options, NULL},
	.run = run,
};
