/* How much memory the connections' buffers may take, together and each. */
#include "core/state/memory.h"
#include "net/io/connections.h"
#include "net/io/memory_gauge.h"
#include "net/server.h"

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

size_t connections_small_backlog(const struct server *server)
{
	size_t share = server->memory ? server->memory->use.limit / BUFFERS_IN_MAX_MEMORY /
	                                        server->connections->count
	                              : SIZE_MAX;

	return CLAMP(share / 2, KIB, CONNECTION_SMALL_BACKLOG);
}

bool connection_would_be_overdrawn(const struct connection *connection, size_t input)
{
	size_t backlog = connection_backlog(connection);

	return backlog > MAX_UNREAD_REPLIES ||
	       !connections_may_keep(connection->server,
	                             backlog + MAX(input, buffer_length(&connection->input)));
}

bool connection_is_overdrawn(const struct connection *connection)
{
	return connection_would_be_overdrawn(connection, 0);
}

bool connection_borrow(struct connection *connection, size_t size, size_t borrowed)
{
	if (!connections_may_keep(connection->server, borrowed + size))
		return false;
	connection_charge(connection, size);
	return true;
}

void connection_charge(struct connection *connection, size_t size)
{
	connection->server->connections->buffered += size;
}

void connection_refund(struct connection *connection, size_t size)
{
	connection->server->connections->buffered -= size;
}
