#include "tests/net/local_node.h"

#include "net/http/server.h"
#include "net/link/transport.h"
#include "net/resp/server.h"
#include "repository/repository.h"
#include "source/source.h"

#define ANY_PORT "127.0.0.1:0"

static void make_source(const struct local_node *node, const struct node_host *host)
{
	struct server *server = node->server;
	struct source_options options = {.node.degree = node->degree,
	                                 .node.stale_after = node->stale_after,
	                                 .epoch = node->starts,
	                                 .address = server->address};

	server->source = source_new(&options, host);
	server->node = source_node(server->source);
}

static void make_repository(const struct local_node *node, const struct node_host *host)
{
	struct server *server = node->server;
	struct repository_options options = {.node.degree = node->degree,
	                                     .name = server->name,
	                                     .address = server->address,
	                                     .source_address = server->source_address};

	server->repository = repository_new(&options, host);
	server->node = repository_node(server->repository);
}

void local_node_start(struct local_node *node)
{
	struct access access = {0};

	for (int role = 0; node->token && role < ROLE_COUNT; role++)
		access.tokens[role] = g_strdup(node->token);
	struct server *server = node->server = server_new(access, NULL);
	struct node_host host = transport_host(server);

	node->starts++;
	server->name = node->name;
	server->address = node->advertised;
	server->source_address = node->source_address ? node->source_address : server->address;
	node->resp = resp_server_new(server, ANY_PORT, NULL);
	node->http = http_server_new(server, &(struct http_options){.address = ANY_PORT}, NULL);
	g_assert(node->resp && node->http);
	node->addresses[PORT_RESP] = resp_server_address(node->resp);
	node->addresses[PORT_HTTP] = http_server_address(node->http);
	(node->source_address ? make_repository : make_source)(node, &host);
	server_start(server);
	server_update_time(server);
}

void local_node_stop(struct local_node *node)
{
	http_server_free(node->http);
	resp_server_free(node->resp);
	server_free(node->server);
}

void local_node_turn(struct local_node *node)
{
	event_base_loopexit(node->server->events, NULL);
	server_turn(node->server);
}

long local_publish(const struct server *source, struct span item, struct span value)
{
	struct value parsed;

	if (!value_parse(&parsed, value.bytes, value.length, NULL))
		return -1;
	return source_publish(source->source, item, &parsed, NULL);
}
