#include "net/peers.h"

#include "federation/federation.h"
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

static void add_owner(json_object *sources, const struct claim *claim, const struct scope *scope)
{
	json_object *source = json_object_new_object(), *owns = json_object_new_array();

	for (char **prefix = claim->prefixes; *prefix; prefix++)
		if (scope_knows_prefix(scope, *prefix))
			json_object_array_add(owns, json_object_new_string(*prefix));
	json_object_object_add(source, "owns", owns);
	if (json_object_array_length(owns) > 0)
		json_object_array_add(sources, source);
	else
		json_object_put(source);
}

json_object *owners_describe(const struct server *server, const struct scope *scope)
{
	g_autoptr(GPtrArray) claimants = federation_sources(server->federation);
	json_object *owners = json_object_new_object(), *sources = json_object_new_array();

	for (guint i = 0; i < claimants->len; i++)
		add_owner(sources, ((const struct claimant *)claimants->pdata[i])->claim, scope);
	json_object_object_add(owners, "sources", sources);
	return owners;
}
