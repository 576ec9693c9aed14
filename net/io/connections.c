#include "net/io/connections.h"

#include "core/state/memory.h"
#include "net/io/gate.h"
#include "net/io/memory_gauge.h"
#include "net/io/throttle.h"
#include "net/server.h"

struct connections *connections_new(struct server *server)
{
	struct connections *connections = g_new0(struct connections, 1);

	connections->touched = g_ptr_array_new();
	connections->throttle = throttle_new(server);
	return connections;
}

size_t connections_budget(const struct server *server)
{
	return server->memory ? MIN(server->memory->use.limit / BUFFERS_IN_MAX_MEMORY, MAX_BUFFERED)
	                      : MAX_BUFFERED;
}

bool connections_lack_memory(const struct server *server)
{
	return server->memory && server->node &&
	       !memory_has_room(server->node, MEMORY_FOR_CONNECTIONS, 0, NULL);
}

bool connections_may_keep(const struct server *server, size_t size)
{
	size_t buffered = server->connections->buffered;

	if (size <= SMALL_BUFFER || buffered <= connections_budget(server) / 4)
		return true;
	return (size <= LARGE_BUFFER || buffered <= connections_budget(server)) &&
	       !connections_lack_memory(server);
}

static void close_all(struct connections *connections, bool links_too)
{
	struct connection *connection;

	connections_attend(connections);
	LIST_FOREACH(connection, &connections->all, in_server)
		if (links_too || !connection->is_link)
			connection_abort(connection, "the node is stopping");
	connections_attend(connections);
}

void connections_close_clients(struct connections *connections)
{
	close_all(connections, false);
}

void connections_free(struct connections *connections)
{
	close_all(connections, true);
	g_clear_pointer(&connections->gate, gate_free);
	throttle_free(connections->throttle);
	g_ptr_array_unref(connections->touched);
	g_free(connections);
}

void connections_interrupt(struct connections *connections)
{
	struct connection *connection;

	LIST_FOREACH(connection, &connections->all, in_server)
		if (!connection->is_ungated)
			connection_reset(connection);
}

void connections_say_farewell(struct connections *connections)
{
	struct connection *connection;

	LIST_FOREACH(connection, &connections->all, in_server)
		if (connection->protocol && connection->protocol->farewell)
			connection->protocol->farewell(connection->owner);
}

bool connections_have_clients(const struct connections *connections)
{
	const struct connection *connection;

	LIST_FOREACH(connection, &connections->all, in_server)
		if (!connection->is_link && connection->state == CONNECTION_OPEN)
			return true;
	return false;
}

void connection_touch(struct connection *connection)
{
	if (!connection->is_touched)
		g_ptr_array_add(connection->server->connections->touched, connection);
	connection->is_touched = true;
}

/* Attending to one may touch others, or the same one again. */
void connections_attend(struct connections *connections)
{
	GPtrArray *touched = connections->touched;

	if (connections->gate)
		gate_release(connections->gate);
	for (guint i = 0; i < touched->len; i++) {
		struct connection *connection = touched->pdata[i];

		connection->is_touched = false;
		connection_attend(connection);
	}
	g_ptr_array_set_size(touched, 0);
}
