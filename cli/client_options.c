#include "cli/client_options.h"

#include "cli/terminal.h"
#include "cli/token.h"
#include "ingest/connect.h"

const struct command_option client_options[] = {
	{"server", "ADDR", "127.0.0.1:7400",
         .help = "the node to connect to; several, with commas, are tried in turn",
         .heading = "Connecting to a node", .repeats = true},
	{"tls", NULL, NULL, .help = "use TLS, and verify the node's certificate"},
	{"tls-ca", "FILE", NULL,
         .help = "use TLS, and trust these authorities instead of the system's"},
	{"token-file", "FILE", NULL,
         .help = "read the token from this file, or else from NEARCAST_TOKEN"},
	{"timeout", "DURATION", "2.5s",
         .help = "take a node for dead once it has been silent for this long"},
	{0},
};

/* The texts that the library's options borrow. */
typedef struct {
	char *servers;
	char *token;
} texts;

static void texts_clear(texts *owned)
{
	g_free(owned->servers);
	g_free(owned->token);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(texts, texts_clear)

static char *list_servers(const struct arguments *arguments)
{
	g_auto(GStrv) listed = arguments_addresses(arguments, "server");

	if (!*listed)
		arguments_reject(arguments, "--server needs an address, like 127.0.0.1:7400");
	return g_strjoinv(",", listed);
}

static bool read_options(const struct arguments *arguments, struct nearcast_options *options,
                         texts *owned, GError **error)
{
	nanos timeout = arguments_duration(arguments, "timeout");

	if (timeout < 10 * MILLISECOND || timeout > 3600 * SECOND)
		arguments_reject(arguments, "--timeout takes from 10ms to 1h");
	if (!token_read(arguments_text(arguments, "token-file"), "NEARCAST_TOKEN", &owned->token,
	                error))
		return false;
	if (!options->servers && arguments_given(arguments, "server"))
		options->servers = owned->servers = list_servers(arguments);
	options->token = owned->token;
	options->tls = arguments_given(arguments, "tls");
	options->tls_ca = arguments_text(arguments, "tls-ca");
	options->timeout_ms = (int)(timeout / MILLISECOND);
	return true;
}

/* A file that is being rewritten may be empty for a moment, and then the last token stands. */
static char *read_token_again(void *path)
{
	char *token;

	token_read(path, NULL, &token, NULL);
	return token;
}

/* Only a regular file is read again, as a pipe gives its token once. */
static void follow_token_file(const struct arguments *arguments, struct nearcast *client)
{
	const char *path = arguments_text(arguments, "token-file");

	if (client && path && g_file_test(path, G_FILE_TEST_IS_REGULAR))
		nearcast_set_token_source(client, read_token_again, (char *)path);
}

struct nearcast *client_options_connect(const struct arguments *arguments,
                                        struct nearcast_options options, GError **error)
{
	bool is_learned = options.servers != NULL;
	g_auto(texts) owned = {0};

	if (!read_options(arguments, &options, &owned, error))
		return NULL;
	struct nearcast *client = is_learned ? connect_to_learned_node(&options, error)
	                                     : connect_to_node(&options, error);

	follow_token_file(arguments, client);
	return client;
}

struct publisher *client_options_publisher(const struct arguments *arguments, GError **error)
{
	struct nearcast_options options = {0};
	g_auto(texts) owned = {0};

	if (!read_options(arguments, &options, &owned, error))
		return NULL;
	struct publisher *publisher = publisher_new(&options, terminal_note, error);

	follow_token_file(arguments, publisher ? publisher->client : NULL);
	return publisher;
}
