/* The ways to end a connection. They only mark it, and the end of the turn does the rest. */
#include "net/io/connections.h"
#include "net/io/dial.h"
#include "net/server.h"

void connection_end(struct connection *connection, const char *cause)
{
	if (!connection->cause)
		connection->cause = g_strdup(cause);
	connection->is_input_paused = false;
	connection_touch(connection);
}

void connection_finish(struct connection *connection)
{
	if (connection->state == CONNECTION_DIALING)
		connection_abort(connection, "it was given up");
	else
		connection_end(connection, "it was finished");
}

void connection_abort(struct connection *connection, const char *cause)
{
	connection_end(connection, cause);
	connection->state = CONNECTION_DEAD;
	if (connection->is_link)
		g_clear_pointer(&connection->dial, dial_free);
}

void connection_reset(struct connection *connection)
{
	const struct linger none = {.l_onoff = 1};

	if (connection->socket >= 0)
		setsockopt(connection->socket, SOL_SOCKET, SO_LINGER, &none, sizeof(none));
	connection_abort(connection, "it was reset");
}

static void on_timeout(G_GNUC_UNUSED evutil_socket_t socket, G_GNUC_UNUSED short what,
                       void *connection)
{
	connection_abort(connection, "it timed out");
}

void connection_set_timeout(struct connection *connection, nanos delay)
{
	if (delay == NEVER) {
		g_clear_pointer(&connection->timeout, event_free);
		return;
	}
	struct timeval patience = timeval_from_nanos(delay);

	if (!connection->timeout)
		connection->timeout =
			evtimer_new(connection->server->events, on_timeout, connection);
	evtimer_add(connection->timeout, &patience);
}
