#include "net/io/connections.h"

#include "common/prefetch.h"
#include "net/io/flow.h"
#include "net/io/gate.h"
#include "net/io/grant.h"
#include "net/io/throttle.h"
#include "net/server.h"

enum { FLOW_SIZE = 2 * CACHE_LINE }; /* roughly */

struct connections *connections_new(struct server *server)
{
	struct connections *connections = g_new0(struct connections, 1);

	connections->touched_links = g_ptr_array_new();
	connections->touched_clients = g_ptr_array_new();
	connections->yielded = g_ptr_array_new();
	connections->accounts = accounts_new();
	connections->throttle = throttle_new(server);
	connections->wakeups = wakeups_new(server, flow_wake);
	return connections;
}

static void close_all(struct connections *connections, bool links_too)
{
	struct connection *connection;

	connections_attend(connections, NEVER);
	LIST_FOREACH(connection, &connections->all, in_server)
		if (links_too || !connection->is_link)
			connection_abort(connection, "the node is stopping");
	connections_attend(connections, NEVER);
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
	wakeups_free(connections->wakeups);
	g_ptr_array_unref(connections->touched_links);
	g_ptr_array_unref(connections->touched_clients);
	g_ptr_array_unref(connections->yielded);
	for (size_t i = 0; i < G_N_ELEMENTS(connections->grants); i++)
		grant_unref(connections->grants[i]);
	g_hash_table_unref(connections->accounts);
	g_free(connections->ration);
	g_free(connections);
}

void connections_interrupt(struct connections *connections)
{
	struct connection *connection;

	LIST_FOREACH(connection, &connections->all, in_server) {
		if (connection->is_ungated)
			continue;
		connection->is_interrupted = true;
		connection_reset(connection);
	}
}

void connections_review_tokens(struct connections *connections)
{
	struct connection *connection;

	LIST_FOREACH(connection, &connections->all, in_server)
		grant_review(connection);
}

void connections_tell_of_replicas(struct connections *connections)
{
	struct connection *connection;

	LIST_FOREACH(connection, &connections->all, in_server)
		if (connection->state == CONNECTION_OPEN && connection->protocol &&
		    connection->protocol->replicas_changed)
			connection->protocol->replicas_changed(connection->owner);
}

bool connections_have_ending_clients(const struct connections *connections)
{
	const struct connection *connection;

	LIST_FOREACH(connection, &connections->all, in_server)
		if (!connection->is_link && connection->cause)
			return true;
	return false;
}

bool connections_have_clients(const struct connections *connections)
{
	const struct connection *connection;

	LIST_FOREACH(connection, &connections->all, in_server)
		if (!connection->is_link && connection->state == CONNECTION_OPEN)
			return true;
	return false;
}

void connections_serve_yielded(struct connections *connections, nanos deadline)
{
	GPtrArray *yielded = connections->yielded;

	for (guint left = yielded->len; left > 0 && server_clock() < deadline; left--) {
		struct connection *connection = g_ptr_array_remove_index(yielded, 0);

		connection->has_yielded = false;
		server_update_time(connection->server);
		connection_offer_input(connection);
		connection_touch(connection);
	}
}

/* Prefetches the connection after next, and what the next one points to. */
G_ALWAYS_INLINE static inline void prefetch_next(const GPtrArray *touched, guint next)
{
	if (next + 1 < touched->len)
		prefetch_bytes(touched->pdata[next + 1], sizeof(struct connection));
	if (next >= touched->len)
		return;
	const struct connection *connection = touched->pdata[next];

	__builtin_prefetch(connection->output.start);
	__builtin_prefetch(connection->owner, 1);
	if (connection->flow)
		prefetch_bytes(connection->flow, FLOW_SIZE);
}

/* The array may grow meanwhile, as attending to a connection may touch any connection. */
static void attend_each(GPtrArray *touched, nanos deadline)
{
	guint done = 0;

	while (done < touched->len &&
	       (done == 0 || deadline == NEVER || server_clock() < deadline)) {
		struct connection *connection = touched->pdata[done++];

		prefetch_next(touched, done);
		connection->is_touched = false;
		connection_attend(connection);
	}
	if (done > 0)
		g_ptr_array_remove_range(touched, 0, done);
}

void connections_attend(struct connections *connections, nanos deadline)
{
	if (connections->gate)
		gate_release(connections->gate);
	do {
		attend_each(connections->touched_clients, deadline);
		attend_each(connections->touched_links, NEVER);
	} while (connections->touched_clients->len > 0 && server_clock() < deadline);
}
