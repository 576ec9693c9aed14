#include "net/peers.h"

#include "net/server.h"
#include "net/status.h"
#include "source/source.h"

/* A client keeps only a few. A random sample still spreads a dead node's clients over the rest. */
enum { MOST_PEERS = 16 };

static void add_peer(json_object *nodes, const char *address)
{
	json_object *node = json_object_new_object();

	json_object_object_add(node, "listen", json_object_new_string(address));
	json_object_array_add(nodes, node);
}

json_object *peers_describe(const struct server *server)
{
	json_object *peers = json_object_new_object(), *nodes = json_object_new_array();
	const char *addresses[MOST_PEERS] = {server->address};
	size_t count = server->source ? source_sample_addresses(server->source, g_random_int(),
	                                                        addresses, MOST_PEERS)
	                              : 1;

	for (size_t i = 0; i < count; i++)
		add_peer(nodes, addresses[i]);
	json_object_object_add(peers, "source", json_object_new_string(status_source(server)));
	json_object_object_add(peers, "ready",
	                       json_object_new_boolean(node_is_ready(server->node)));
	json_object_object_add(peers, "nodes", nodes);
	return peers;
}
