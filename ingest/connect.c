#include "ingest/connect.h"

static const char *advice_on_address(const struct nearcast_options *options)
{
	if (options->tls || options->tls_ca)
		return "; check --server and --tls-ca, and that the node is running with TLS";
	return "; check --server, that the node is running, and whether it needs --tls";
}

/* `if_unreached` is added to the error if the node does not answer. */
static struct nearcast *connect_or_advise(const struct nearcast_options *options,
                                          const char *if_unreached, GError **error)
{
	g_autoptr(nearcast) client = nearcast_new(options);
	const char *advice = "";

	if (!client)
		g_error("out of memory");
	enum nearcast_result result = nearcast_connect(client);

	if (result == NEARCAST_OK)
		return g_steal_pointer(&client);
	if (result == NEARCAST_FORBIDDEN)
		advice = "; give the right token with --token-file or NEARCAST_TOKEN";
	else if (result == NEARCAST_NOT_CONNECTED)
		advice = if_unreached;
	error_set(error, "%s%s", nearcast_error(client), advice);
	return NULL;
}

struct nearcast *connect_to_node(const struct nearcast_options *options, GError **error)
{
	return connect_or_advise(options, advice_on_address(options), error);
}

struct nearcast *connect_to_learned_node(const struct nearcast_options *options, GError **error)
{
	return connect_or_advise(options, "; if it is behind NAT, ask it from its own network",
	                         error);
}
