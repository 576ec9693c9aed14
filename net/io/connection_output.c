/* From the protocol to the socket, and the decision that a peer does not keep up. */
#include "base/tls.h"
#include "net/io/connections.h"
#include "net/io/flow.h"
#include "net/io/gate.h"
#include "net/io/memory_gauge.h"
#include "net/io/throttle.h"
#include "net/server.h"

#include <errno.h>

enum {
	FIRST_BUFFER = 256,
	RECENT_UNIT = 256,
	/* A write of this size costs little more for each byte than a longer one. */
	FULL_WRITE = 64 * KIB,
	/* A peer may fall this far behind in a burst, while all buffers together are in budget. */
	BURST_BACKLOG = 256 * KIB,
	BURST_BUDGET = 16 * MIB,
	COST_SMOOTHING = 16,
};

/* The output that any connection may gather. It is small, as a fan-out fills all at once. */
static size_t small_backlog(const struct connection *connection)
{
	const struct server *server = connection->server;
	size_t share = server->memory ? server->memory->use.limit / BUFFERS_IN_MAX_MEMORY /
	                                        server->connections->count
	                              : SIZE_MAX;

	return CLAMP(share / 2, KIB, CONNECTION_SMALL_BACKLOG);
}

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
	connection->sure_room = flow_sure_room(connection, small_backlog(connection));
	connection->is_blocked = (size_t)MAX(count, 0) < length;
	connection->recent_output =
		(uint8_t)(connection->is_blocked
	                          ? 0
	                          : MIN((length + RECENT_UNIT / 2) / RECENT_UNIT, UINT8_MAX));
}

/* The end of the turn finds out when there will be room. */
static bool refuse_room(struct connection *connection)
{
	/* A subscriber that takes repeats is never paused, so its backlog needs this limit. */
	if (!connection->is_link && connection_is_overdrawn(connection))
		connection_abort(connection, "it fell too far behind");
	connection->owes_resume = true;
	connection_touch(connection);
	return false;
}

bool connection_make_room(struct connection *connection)
{
	struct connections *connections = connection->server->connections;
	size_t small = small_backlog(connection);
	size_t burst_budget = MIN(BURST_BUDGET, connections_budget(connection->server) / 2);
	size_t allowance = connections->buffered < burst_budget ? BURST_BACKLOG : small;
	bool is_strict = flow_is_strict(connection);

	if (is_strict && !flow_has_room(connection))
		return refuse_room(connection);
	if (!connection->is_blocked && connection_backlog(connection) >= MIN(allowance, FULL_WRITE))
		connection_flush(connection);
	if (connection_backlog(connection) < allowance) {
		size_t steps = connection_backlog(connection) / small + 1;

		connection->sure_room = flow_sure_room(connection, steps * small);
		return true;
	}
	if (!is_strict && connections->sender && connections->sender != connection)
		throttle_await(connections->throttle, connections->sender, connection);
	return refuse_room(connection);
}

bool connection_make_room_after(struct connection *connection, const struct delivery *delivery)
{
	const struct connection *sender = connection->server->connections->sender;

	if (flow_note_delivery(connection, delivery->is_first))
		return connection_has_room(connection);
	/* A sender may go on to change the same items, so it waits for a reader that keeps up. */
	bool is_worth_waiting =
		delivery->is_first ? sender && !sender->is_link : flow_is_near(connection);

	if (is_worth_waiting && !flow_is_strict(connection))
		connection_throttle_sender(connection, true);
	return refuse_room(connection);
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
