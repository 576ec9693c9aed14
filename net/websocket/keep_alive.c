/* How each end of a quiet WebSocket knows that the other is alive. */
#include "core/state/node_state.h"
#include "federation/federation.h"
#include "net/server.h"
#include "net/websocket/client.h"

#include <inttypes.h>

/* Proxies commonly close a connection that has been silent for a minute. */
#define LONGEST_INTERVAL (10 * SECOND)
#define SHORTEST_INTERVAL (10 * MILLISECOND)
/* However short --stale-after is, a heartbeat gets this long to cross the network. */
#define LEAST_GRACE (500 * MILLISECOND)

enum { PINGS = 2, STEPS_IN_AN_INTERVAL = 8 };

static nanos heartbeat_interval(const struct server *server)
{
	return CLAMP(node_stale_after(server->node) / 2, SHORTEST_INTERVAL, LONGEST_INTERVAL);
}

/* The longest silence that a client should bear. By default it is the C library's 2.5 s. */
static nanos timeout_of(const struct websocket *client)
{
	nanos interval = heartbeat_interval(client->shared->server);

	return client->pace + interval + MAX(interval * 3 / 2, LEAST_GRACE);
}

/* Returns JSON without its closing braces, so that the caller can add a member. */
static GString *describe_node(const struct websocket *client)
{
	const struct server *server = client->shared->server;
	g_autoptr(GArray) lineages = federation_lineages(server->federation);
	GString *text = g_string_new(NULL);

	g_string_printf(text,
	                "{\"node\":{\"ready\":%s,\"replicated\":%s,\"timeout_ms\":%" PRId64
	                ",\"lineages\":[",
	                node_is_ready(server->node) ? "true" : "false",
	                server->replica ? "true" : "false", timeout_of(client) / MILLISECOND);
	for (guint i = 0; i < lineages->len; i++)
		g_string_append_printf(text, "%s\"%016" PRIx64 "\"", i ? "," : "",
		                       g_array_index(lineages, uint64_t, i));
	return g_string_append_c(text, ']');
}

static void tell_of_changes(struct websocket *client)
{
	const struct grant *grant = client->connection->grant;
	g_autoptr(GString) text = describe_node(client);
	guint hash = g_string_hash(text);

	if (hash == client->description)
		return;
	client->description = hash;
	if (grant && grant->claims)
		g_string_append_printf(
			text, ",\"token_ms\":%" PRId64,
			(grant->claims->expiry - client->subscriber.node->since_1970) /
				MILLISECOND);
	websocket_send(client, WSLAY_TEXT_FRAME, span_of(g_string_append(text, "}}")->str));
}

/* A heartbeat tells the client that it has all that it is owed. */
static bool is_up_to_date(const struct websocket *client)
{
	return !subscriber_has_due(&client->subscriber) &&
	       connection_backlog(client->connection) == 0;
}

/* A proxy may keep the connection of a peer that has vanished, so TCP alone cannot tell. */
static void check_peer(struct websocket *client)
{
	const struct websockets *shared = client->shared;
	nanos patience = shared->timeouts.silence / (PINGS + 1) * (client->pings + 1);

	if (shared->server->now - client->heard_at < patience)
		return;
	if (client->pings++ < PINGS)
		websocket_send(client, WSLAY_PING, span_of(""));
	else
		websocket_close(client, WSLAY_CODE_POLICY_VIOLATION, "pings went unanswered");
}

/* The timers fall on a grid, so that one turn of the loop serves many clients. */
void websocket_keep_alive(struct wakeup *timer)
{
	struct websocket *client = OWNER_OF(timer, struct websocket, timer);
	const struct server *server = client->shared->server;
	nanos interval = heartbeat_interval(server), step = interval / STEPS_IN_AN_INTERVAL;
	nanos next = client->spoke_at + client->pace + interval - step;

	if (server->now >= next && is_up_to_date(client)) {
		websocket_send(client, WSLAY_TEXT_FRAME, span_of("[]"));
		client->spoke_at = server->now;
		next = server->now + client->pace + interval - step;
	}
	if (client->wants_details && !websocket_is_stranger(client))
		tell_of_changes(client);
	check_peer(client);
	next = CLAMP(next, server->now, server->now + interval);
	wakeup_set_by(client->shared->timers, timer, (next / step + 1) * step);
}
