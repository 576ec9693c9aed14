/* From the socket to the protocol. */
#include "base/tls.h"
#include "core/state/node_state.h"
#include "net/io/connections.h"
#include "net/io/gate.h"
#include "net/server.h"

#include <errno.h>

#define LONGEST_SHARE (3 * MILLISECOND)

/* Bytes, deliveries and units of work all count alike, as this need only be rough. */
enum { PROGRESS_BETWEEN_LOOKS = 4096 };

/* Returns how many of the bytes were dealt with. */
static size_t offer(struct connection *connection, const char *bytes, size_t length)
{
	struct connections *connections = connection->server->connections;
	const struct protocol *offered = NULL;
	size_t taken = 0;

	connections->sender = connection;
	while (connection->protocol != offered && taken < length && !connection->has_yielded &&
	       connection_takes_input(connection)) {
		offered = connection->protocol;
		taken += offered->receive(connection->owner, bytes + taken, length - taken);
	}
	connections->sender = NULL;
	return connection->cause ? length : taken;
}

void connection_offer_input(struct connection *connection)
{
	struct buffer *input = &connection->input;

	connection->has_unoffered_input = false;
	buffer_consume(input, offer(connection, input->start, buffer_length(input)),
	               &connection->server->connections->buffered);
}

/* A short leftover is moved to the new bytes, so that a steady stream is never copied. */
static void take(struct connection *connection, char *bytes, size_t length)
{
	size_t *buffered = &connection->server->connections->buffered;
	struct buffer *input = &connection->input;
	size_t leftover = buffer_length(input);

	if (leftover > SHORT_LEFTOVER) {
		abort_unless_allocated(buffer_append(input, bytes, length, buffered));
		connection_offer_input(connection);
		return;
	}
	if (leftover > 0) {
		bytes = memcpy(bytes - leftover, input->start, leftover);
		length += leftover;
		buffer_clear(input, buffered);
	}
	size_t taken = offer(connection, bytes, length);

	abort_unless_allocated(buffer_append(input, bytes + taken, length - taken, buffered));
}

/* Whether the peer has sent more input without waiting for the end of the turn. */
static bool is_streaming(const struct connection *connection)
{
	if (connection_backlog(connection) > gate_held(connection))
		return true;
	return connection->server->connections->last_read == connection && connection->protocol &&
	       connection->protocol->has_unanswered_input;
}

void connection_read(struct connection *connection)
{
	struct connections *connections = connection->server->connections;
	char *bytes = connections->input + SHORT_LEFTOVER;

	/* The end of the input must not overtake what was held back. */
	if (connection_is_waiting(connection) || connection->has_unoffered_input)
		return;
	ssize_t count = connection->tls ? tls_read(connection->tls, bytes, READ_SIZE)
	                                : recv(connection->socket, bytes, READ_SIZE, 0);

	if (count > 0) {
		connections->bytes_read += (size_t)count;
		connections->has_streamer |= count >= KIB && is_streaming(connection);
		connections->last_read = connection;
		take(connection, bytes, (size_t)count);
	} else if (count == 0 && connection->owes_replies) {
		connection->has_put_off_end = true;
		connection_touch(connection);
	} else if (count == 0) {
		connection->has_read_all = true;
		connection_end(connection, connection->was_reset ? g_strerror(ECONNRESET)
		                                                 : "the connection was closed");
	} else if (errno != EAGAIN && errno != EINTR) {
		connection_abort(connection, g_strerror(errno));
	}
}

bool connection_may_go_on(struct connection *connection, struct input_share *share, size_t taken)
{
	const struct node *node = connection->server->node;
	const struct load *load = &node->stats.load;
	uint64_t progress =
		taken + load->deliveries + load->updates_out + (uint64_t)node->work.spent;

	if (progress < share->next_look)
		return true;
	nanos now = server_clock();

	share->next_look = progress + PROGRESS_BETWEEN_LOOKS;
	share->end = share->end ? share->end : now + LONGEST_SHARE;
	if (now < share->end)
		return true;
	connection->has_unoffered_input = connection->has_yielded = true;
	g_ptr_array_add(connection->server->connections->yielded, connection);
	return false;
}

bool connection_has_input_due(const struct connection *connection)
{
	return !connection->cause &&
	       (connection_is_waiting(connection) || connection->has_unoffered_input ||
	        recv(connection->socket, &(char){0}, 1, MSG_PEEK | MSG_DONTWAIT) > 0);
}

void connection_pause_input(struct connection *connection)
{
	connection->is_input_paused = !connection->cause;
	connection_touch(connection);
}

void connection_resume_input(struct connection *connection)
{
	connection->is_input_paused = false;
	connection->has_unoffered_input = true;
	connection_touch(connection);
}

void connection_owe_replies(struct connection *connection, bool owes)
{
	connection->owes_replies = owes;
	if (owes || !connection->has_put_off_end)
		return;
	connection->has_put_off_end = false;
	connection_touch(connection);
}
