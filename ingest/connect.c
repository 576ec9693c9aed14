#include "ingest/connect.h"

static const char *advice(enum nearcast_result result, const struct nearcast_options *options)
{
	if (result == NEARCAST_FORBIDDEN)
		return "; give the right token with --token-file or NEARCAST_TOKEN";
	if (result != NEARCAST_NOT_CONNECTED)
		return "";
	if (options->tls || options->tls_ca)
		return "; check --server and --tls-ca, and that the node is running with TLS";
	return "; check --server, that the node is running, and whether it needs --tls";
}

struct nearcast *connect_to_node(const struct nearcast_options *options, GError **error)
{
	g_autoptr(nearcast) client = nearcast_new(options);

	if (!client)
		g_error("out of memory");
	enum nearcast_result result = nearcast_connect(client);

	if (result == NEARCAST_OK)
		return g_steal_pointer(&client);
	error_set(error, "%s%s", nearcast_error(client), advice(result, options));
	return NULL;
}
