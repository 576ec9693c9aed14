#include "tests/net/local_node.h"

#include "federation/federation.h"
#include "net/http/server.h"
#include "net/link/transport.h"
#include "net/mqtt/server.h"
#include "net/resp/server.h"
#include "source/source.h"

#define ANY_PORT "127.0.0.1:0"

static void make_node(struct local_node *node, const struct node_host *host)
{
	struct server *server = node->server;
	struct source_options options = {.node.degree = node->degree,
	                                 .node.stale_after =
	                                         node->source_address ? 0 : node->stale_after,
	                                 .epoch = node->starts,
	                                 .address = server->address};

	server->node = node_new(&options.node, host);
	if (!node->source_address)
		server->source = source_new(server->node, &options);
	server->federation = federation_new(
		server->node, server->source,
		&(struct federation_options){server->name, server->address,
	                                     (const char *[]){node->source_address, NULL}, 0});
	server_update_time(server);
	if (server->source)
		federation_claim(server->federation, NULL);
}

static struct access access_of(const struct local_node *node)
{
	struct access access = {0};

	for (int role = 0; node->token && role < ROLE_COUNT; role++)
		access.tokens[role] = g_strdup(node->token);
	if (node->secret) {
		access.verifier = verifier_new(NULL);
		verifier_add_key(access.verifier, token_key_new(node->secret, KEY_VERIFIES, NULL));
	}
	return access;
}

void local_node_reload(struct local_node *node, const char *secret)
{
	node->secret = secret;
	server_update_time(node->server);
	server_reload(node->server, access_of(node), NULL);
}

void local_node_start(struct local_node *node)
{
	struct server *server = node->server = server_new(access_of(node), NULL);
	struct node_host host = transport_host(server);

	node->starts++;
	server->name = node->name;
	server->address = node->advertised;
	node->resp = resp_server_new(server, ANY_PORT, NULL);
	node->http = http_server_new(server, &(struct http_options){.address = ANY_PORT}, NULL);
	node->mqtt = mqtt_server_new(server, &(struct mqtt_options){.address = ANY_PORT}, NULL);
	g_assert(node->resp && node->http && node->mqtt);
	node->addresses[PORT_MQTT] = mqtt_server_address(node->mqtt);
	node->addresses[PORT_RESP] = resp_server_address(node->resp);
	node->addresses[PORT_HTTP] = http_server_address(node->http);
	make_node(node, &host);
	server_start(server);
}

void local_node_stop(struct local_node *node)
{
	mqtt_server_free(node->mqtt);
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
