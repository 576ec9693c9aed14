/* Decides whether a peer keeps up, and so has room for more output. */
#include "net/io/connections.h"
#include "net/io/flow.h"
#include "net/io/throttle.h"
#include "net/server.h"

enum {
	/* A write of this size costs little more for each byte than a longer one. */
	FULL_WRITE = 64 * KIB,
	/* A peer may fall this far behind in a burst, while all buffers together are in budget. */
	BURST_BACKLOG = 256 * KIB,
	BURST_BUDGET = 16 * MIB,
};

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
	const struct connections *connections = connection->server->connections;
	size_t small = connections_small_backlog(connection->server);
	size_t burst_budget = MIN(BURST_BUDGET, connections_budget(connection->server) / 2);
	size_t most = connections->buffered < burst_budget ? BURST_BACKLOG : small;
	bool is_strict = flow_is_strict(connection);

	if (is_strict && !flow_has_room(connection))
		return refuse_room(connection);
	if (!connection->is_blocked && connection_backlog(connection) >= MIN(most, FULL_WRITE))
		connection_flush(connection);
	if (connection_backlog(connection) < most) {
		size_t steps = connection_backlog(connection) / small + 1;

		connection->sure_room = flow_sure_room(connection, steps * small);
		return true;
	}
	if (!is_strict)
		connection_throttle_sender(connection, true);
	return refuse_room(connection);
}

static bool flow_allows_more(struct connection *connection, bool is_first)
{
	enum flow_room room = flow_note_delivery(connection, is_first);

	if (room != FLOW_NEEDS_FLUSH)
		return room == FLOW_OPEN;
	connection_flush(connection);
	return flow_look_for_room(connection);
}

bool connection_make_room_after(struct connection *connection, const struct delivery *delivery)
{
	const struct connection *sender = connection->server->connections->sender;

	if (flow_allows_more(connection, delivery->is_first))
		return connection_has_room(connection);
	/* A sender may go on to change the same items, so it waits for a reader that keeps up. */
	bool is_worth_waiting =
		delivery->is_first ? sender && !sender->is_link : flow_is_near(connection);

	if (is_worth_waiting && !flow_is_strict(connection))
		connection_throttle_sender(connection, true);
	return refuse_room(connection);
}

void connection_catch_up(struct connection *connection)
{
	if (!connection->cause && connection_has_room(connection))
		flow_catch_up(connection, connection_subscriber(connection), NEVER);
}
