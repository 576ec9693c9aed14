#include "net/http/server.h"

#include "net/http/exchange.h"
#include "net/http/guard.h"
#include "net/io/listener.h"
#include "net/server.h"

#define REFUSAL                                                                  \
	"HTTP/1.1 503 Service Unavailable\r\nContent-Type: application/json\r\n" \
	"Connection: close\r\nRetry-After: 1\r\n\r\n"                            \
	"{\"error\":\"this node is at its limit of connections; try again, or try another\"}\n"

static const struct http_timeouts usual_timeouts = {
	.request = 10 * SECOND,
	.idle = 75 * SECOND, /* longer than a proxy's, so the proxy closes first */
	.search = 2 * SECOND,
};

struct http_server {
	struct site *site;
	struct listener *listener;
};

static void accept_connection(void *site, struct connection *connection)
{
	exchange_accept(site, connection);
}

struct http_server *http_server_new(struct server *server, const struct http_options *options,
                                    GError **error)
{
	struct guard *guard = guard_new(options->allowed_origins, options->allowed_hosts, error);

	if (!guard)
		return NULL;
	struct site *site =
		site_new(server, guard, options->timeouts ? *options->timeouts : usual_timeouts);
	struct listener_options listening = {.address = options->address,
	                                     .accept = accept_connection,
	                                     .context = site,
	                                     .refusal = REFUSAL};
	struct listener *listener = listener_new(server, &listening, error);

	if (!listener) {
		site_unref(site);
		return NULL;
	}
	guard_allow_host(guard, options->address);
	if (server->address)
		guard_allow_host(guard, server->address);
	/*
	 * A node on a network may be known by any name. DNS rebinding gains a page nothing here,
	 * because every request needs a token.
	 */
	if (!listener_is_loopback(listener) && !access_anonymous(&server->access))
		guard_allow_host(guard, "*");
	return g_memdup2(&(struct http_server){site, listener}, sizeof(struct http_server));
}

void http_server_free(struct http_server *http)
{
	listener_free(http->listener);
	site_unref(http->site);
	g_free(http);
}

const char *http_server_address(const struct http_server *http)
{
	return listener_address(http->listener);
}
