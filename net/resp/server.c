#include "net/resp/server.h"

#include "net/io/listener.h"
#include "net/resp/serve.h"

struct resp_server {
	struct listener *listener;
	struct resp_shared *shared;
};

static void accept_client(void *context, struct connection *connection)
{
	struct resp_server *resp = context;

	resp_client_start(resp->shared, connection);
}

struct resp_server *resp_server_new(struct server *server, const char *address, GError **error)
{
	struct resp_server *resp = g_new(struct resp_server, 1);
	struct listener_options options = {
		.address = address,
		.accept = accept_client,
		.context = resp,
		.refusal =
			"-TRYAGAIN max number of clients reached; try later, or another node\r\n",
	};

	resp->shared = resp_shared_new(server);
	resp->listener = listener_new(server, &options, error);
	if (!resp->listener)
		g_clear_pointer(&resp, resp_server_free);
	return resp;
}

void resp_server_free(struct resp_server *resp)
{
	g_clear_pointer(&resp->listener, listener_free);
	resp_shared_unref(resp->shared);
	g_free(resp);
}

const char *resp_server_address(const struct resp_server *resp)
{
	return listener_address(resp->listener);
}
