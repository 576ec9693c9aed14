/* From the protocol to the socket. */
#include "base/tls.h"
#include "net/io/connections.h"
#include "net/io/flow.h"
#include "net/io/gate.h"
#include "net/server.h"

#include <errno.h>

enum { FIRST_BUFFER = 256, RECENT_UNIT = 256, COST_SMOOTHING = 16 };

void connection_make_space(struct connection *connection, size_t size)
{
	size_t recent = (size_t)connection->recent_output * RECENT_UNIT;
	size_t likely = FIRST_BUFFER + recent + recent / 4;

	abort_unless_allocated(buffer_reserve(&connection->output, MAX(size, likely),
	                                      &connection->server->connections->buffered));
	connection_touch(connection);
}

void connection_write(struct connection *connection, const void *bytes, size_t length)
{
	if (length > 0)
		connection_commit(connection,
		                  mempcpy(connection_reserve(connection, length), bytes, length));
}

static ssize_t send_output(const struct connection *connection, size_t length)
{
	const char *bytes = connection->output.start;

	return connection->tls ? tls_write(connection->tls, bytes, length)
	                       : send(connection->socket, bytes, length, MSG_NOSIGNAL);
}

static ssize_t send_output_timed(const struct connection *connection, size_t length)
{
	nanos *cost = &connection->server->connections->link_write_cost;
	nanos start = server_clock();
	ssize_t count = send_output(connection, length);
	nanos taken = server_clock() - start;

	/* A very slow write was probably preempted, so its effect on the average is capped. */
	*cost = *cost ? *cost + (MIN(taken, 4 * *cost) - *cost) / COST_SMOOTHING : taken;
	return count;
}

void connection_flush(struct connection *connection)
{
	struct gate *gate = connection->server->connections->gate;
	ssize_t count = 0;

	if (connection->state != CONNECTION_OPEN)
		return;
	if (connection->protocol && connection->protocol->complete_output)
		connection->protocol->complete_output(connection->owner);
	size_t length = gate ? gate_writable(gate, connection) : connection_backlog(connection);

	if (length > 0)
		count = connection->is_link ? send_output_timed(connection, length)
		                            : send_output(connection, length);
	if (count < 0 && errno != EAGAIN && errno != EINTR) {
		connection->was_reset |= errno == ECONNRESET;
		/* What the peer sent before it went is still to be read, and then comes the end. */
		shutdown(connection->socket, SHUT_RDWR);
		count = (ssize_t)length;
	}
	if (count > 0)
		connection->last_progress = connection->server->now;
	if (count > 0 && gate)
		gate_note_write(connection, (size_t)count);
	if (count > 0 && !connection->is_link)
		flow_note_write(connection, (size_t)count);
	buffer_consume(&connection->output, (size_t)MAX(count, 0),
	               &connection->server->connections->buffered);
	connection->sure_room =
		flow_sure_room(connection, connections_small_backlog(connection->server));
	connection->is_blocked = (size_t)MAX(count, 0) < length;
	connection->recent_output =
		(uint8_t)(connection->is_blocked
	                          ? 0
	                          : MIN((length + RECENT_UNIT / 2) / RECENT_UNIT, UINT8_MAX));
}
