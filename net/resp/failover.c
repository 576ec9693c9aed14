#include "net/resp/failover.h"

#include "federation/federation.h"
#include "net/resp/publishing.h"
#include "source/standby/replica.h"

#include <inttypes.h>

static void push(struct connection *connection, const char *kind, const char *text)
{
	resp_write_header(connection, '>', 2);
	resp_write_text(connection, kind);
	resp_write_text(connection, text);
}

static void push_replicas(const struct resp_client *client)
{
	const struct server *server = client->shared->server;
	const struct roster *roster = replica_roster(server->replica);
	const char *leader = replica_leaders_address(server->replica);
	g_autoptr(GString) others = g_string_new(NULL);

	for (unsigned i = 0; i < roster->count; i++)
		if (strcmp(roster->replicas[i].address.text, server->address) != 0)
			g_string_append_printf(others, "%s%s", others->len ? "," : "",
			                       roster->replicas[i].address.text);
	push(client->connection, "replicas", others->str);
	if (server->is_saying_farewell && leader)
		push(client->connection, "farewell", leader);
}

/* A former leader gets no more changes, so a reader that takes no farewell is sent away at once. */
void resp_tell_of_replicas(void *owner)
{
	struct resp_client *client = owner;
	const struct server *server = client->shared->server;

	if (server->replica && client->follows_replicas && client->speaks_resp3)
		push_replicas(client);
	else if (server->is_saying_farewell && subscriber_channel_count(&client->subscriber) > 0 &&
	         !resp_owes_replies(client))
		connection_finish(client->connection);
}

void resp_client_failover(struct resp_client *client)
{
	g_autoptr(GArray) lineages = federation_lineages(client->shared->server->federation);
	g_autoptr(GString) text = g_string_new(NULL);

	for (guint i = 0; i < lineages->len; i++)
		g_string_append_printf(text, "%s%016" PRIx64, i ? "," : "",
		                       g_array_index(lineages, uint64_t, i));
	resp_write_text(client->connection, text->str);
	client->follows_replicas = true;
	resp_tell_of_replicas(client);
}
