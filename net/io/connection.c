/* The life of a connection: how it opens, what it waits for, and how it is wound down. */
#include "base/tls.h"
#include "common/address.h"
#include "net/io/connections.h"
#include "net/io/dial.h"
#include "net/io/flow.h"
#include "net/io/gate.h"
#include "net/io/grant.h"
#include "net/io/path.h"
#include "net/io/throttle.h"
#include "net/server.h"

#include <netinet/tcp.h>
#include <unistd.h>

#define LINGER (10 * SECOND)
#define LONGEST_INPUT (8 * MILLISECOND)

static const struct timeval handshake_patience = {.tv_sec = 10};

static const struct {
	int level, name, value;
} socket_options[] = {
	{IPPROTO_TCP, TCP_NODELAY, 1},
	/* A value that waits in the kernel can no longer be replaced by a newer one. */
	{IPPROTO_TCP, TCP_NOTSENT_LOWAT, 32 * KIB},
	/* A client that vanished must not hold its items' demand for ever. */
	{SOL_SOCKET, SO_KEEPALIVE, 1},
	{IPPROTO_TCP, TCP_KEEPIDLE, 60},
	{IPPROTO_TCP, TCP_KEEPINTVL, 10},
};

static void on_ready(evutil_socket_t socket, short what, void *data);

static void wait_for(struct connection *connection, int what, const struct timeval *patience)
{
	struct event *readiness = &connection->readiness;

	if (event_get_events(readiness) == (what | EV_PERSIST))
		return;
	event_del(readiness);
	event_assign(readiness, connection->server->events, connection->socket,
	             (short)(what | EV_PERSIST), on_ready, connection);
	if (what)
		event_add(readiness, patience);
}

static void become_open(struct connection *connection)
{
	wait_for(connection, 0, NULL);
	connection->state = CONNECTION_OPEN;
	connection->is_blocked = false;
	connection_touch(connection);
}

/* The refusal is in a form that a Redis client reports, and that a person can read. */
static void refuse_plain_text(struct connection *connection)
{
	static const char refusal[] = "-ERR this port takes only TLS; connect with --tls or "
				      "https://, or give a repository --tls-cert\r\n";

	g_clear_pointer(&connection->tls, tls_session_free);
	become_open(connection);
	connection_write(connection, refusal, strlen(refusal));
	connection_finish(connection);
}

static void abort_handshake(struct connection *connection, enum handshake step, const char *cause)
{
	g_autofree char *words = NULL;

	if (step == HANDSHAKE_UNTRUSTED)
		words = g_strdup_printf(
			"its certificate is not trusted (%s); check it and --tls-ca", cause);
	else if (step == HANDSHAKE_NOT_TLS)
		words = g_strdup("it does not use TLS; give every node a --tls-cert, or none");
	else
		words = g_strdup_printf("TLS failed: %s", cause);
	connection_abort(connection, words);
}

static void continue_handshake(struct connection *connection)
{
	const char *cause = NULL;
	enum handshake step = tls_handshake(connection->tls, &cause);

	connection->is_misconfigured = step == HANDSHAKE_NOT_TLS || step == HANDSHAKE_UNTRUSTED;
	if (step == HANDSHAKE_DONE)
		become_open(connection);
	else if (step == HANDSHAKE_WANTS_INPUT)
		wait_for(connection, EV_READ, &handshake_patience);
	else if (step == HANDSHAKE_WANTS_ROOM)
		wait_for(connection, EV_WRITE, &handshake_patience);
	else if (step == HANDSHAKE_NOT_TLS && !connection->is_link)
		refuse_plain_text(connection);
	else
		abort_handshake(connection, step, cause);
}

/* Thousands of sockets may be ready at once. Any that a turn leaves go first in the next. */
static void end_long_input(struct server *server)
{
	struct connections *connections = server->connections;

	connections->reads_until = MIN(connections->reads_until, server->now + LONGEST_INPUT);
	if (server->now > connections->reads_until)
		event_base_loopbreak(server->events);
}

static void on_ready(G_GNUC_UNUSED evutil_socket_t socket, short what, void *data)
{
	struct connection *connection = data;

	if (connection->state == CONNECTION_DEAD)
		return;
	if (what & EV_TIMEOUT) {
		connection_abort(connection, "the TLS handshake timed out");
	} else if (connection->state == CONNECTION_HANDSHAKING) {
		server_update_time(connection->server);
		end_long_input(connection->server);
		continue_handshake(connection);
	} else {
		if (what & EV_WRITE) {
			connection->is_blocked = false;
			connection_touch(connection);
		}
		if (what & EV_READ) {
			server_update_time(connection->server);
			end_long_input(connection->server);
			connection_read(connection);
		}
	}
}

static void attach_socket(struct connection *connection, int socket)
{
	connection->socket = socket;
	for (size_t i = 0; i < G_N_ELEMENTS(socket_options); i++)
		setsockopt(socket, socket_options[i].level, socket_options[i].name,
		           &socket_options[i].value, sizeof(int));
	if (!connection->tls) {
		become_open(connection);
		return;
	}
	abort_unless_allocated(tls_session_attach(connection->tls, socket));
	connection->state = CONNECTION_HANDSHAKING;
	wait_for(connection, EV_WRITE, &handshake_patience);
}

static struct connection *connection_new(struct server *server)
{
	struct connection *connection = g_new(struct connection, 1);

	*connection = (struct connection){.server = server, .socket = -1, .is_blocked = true};
	event_assign(&connection->readiness, server->events, -1, EV_PERSIST, on_ready, connection);
	LIST_INSERT_HEAD(&server->connections->all, connection, in_server);
	server->connections->count++;
	return connection;
}

static void connection_free(struct connection *connection)
{
	struct connections *connections = connection->server->connections;

	LIST_REMOVE(connection, in_server);
	connections->count--;
	if (connection->has_yielded)
		g_ptr_array_remove(connections->yielded, connection);
	throttle_forget(connections->throttle, connection);
	flow_free(connection);
	gate_forget(connection);
	grant_unref(connection->grant);
	event_del(&connection->readiness);
	g_clear_pointer(&connection->timeout, event_free);
	g_clear_pointer(&connection->tls, tls_session_free);
	if (connection->socket >= 0)
		close(connection->socket);
	buffer_clear(&connection->input, &connections->buffered);
	buffer_clear(&connection->output, &connections->buffered);
	g_free(connection->cause);
	g_free(connection);
}

struct connection *connection_accept(struct server *server, int socket)
{
	struct connection *connection = connection_new(server);

	connection->must_earn_trust = !path_is_loopback(socket);
	if (server->tls) {
		connection->tls = tls_session_accept(server->tls);
		abort_unless_allocated(connection->tls);
	}
	attach_socket(connection, socket);
	return connection;
}

static void on_dialed(void *context, int socket, const char *cause)
{
	struct connection *connection = context;

	if (socket < 0)
		connection_abort(connection, cause);
	else
		attach_socket(connection, socket);
	g_clear_pointer(&connection->dial, dial_free);
}

struct connection *connection_dial(struct server *server, const char *address)
{
	struct connection *connection = connection_new(server);
	struct address parsed;

	connection_mark_link(connection);
	/* An address that does not parse fails in the dial. */
	if (server->tls && address_parse(&parsed, address, NULL)) {
		connection->tls = tls_session_connect(server->tls, parsed.host);
		abort_unless_allocated(connection->tls);
	}
	connection->dial = dial_start(server->events, address, on_dialed, connection);
	return connection;
}

void connection_serve(struct connection *connection, const struct protocol *protocol, void *owner)
{
	connection->protocol = protocol;
	connection->owner = owner;
	grant_enforce(connection);
}

void connection_mark_link(struct connection *connection)
{
	flow_free(connection);
	connection->is_link = true;
	connection->must_earn_trust = false;
}

/* Closing with input unread would reset the connection, and the peer could lose the last reply. */
static void wind_down(struct connection *connection)
{
	const struct protocol *protocol = g_steal_pointer(&connection->protocol);

	if (protocol)
		protocol->closed(connection->owner, connection->cause);
	if (protocol || !connection->timeout)
		connection_set_timeout(connection, LINGER);
	if (connection->state == CONNECTION_OPEN && connection_backlog(connection) == 0) {
		if (connection->tls)
			tls_end_output(connection->tls);
		shutdown(connection->socket, SHUT_WR);
		connection->state = CONNECTION_SHUT;
	}
	if (connection->state == CONNECTION_SHUT && connection->has_read_all)
		connection->state = CONNECTION_DEAD;
}

static void resume_if_owed(struct connection *connection)
{
	const struct protocol *protocol = connection->protocol;

	/* A backlog that the socket has not refused is one that the gate holds. */
	if (!connection->owes_resume || connection->is_blocked || connection->cause ||
	    (connection->gated && connection_backlog(connection) >= CONNECTION_SMALL_BACKLOG) ||
	    !flow_has_room(connection))
		return;
	connection->owes_resume = false;
	if (protocol->subscriber)
		flow_resume(connection, protocol->subscriber(connection->owner));
	else if (protocol->resume)
		protocol->resume(connection->owner);
	if (!connection->owes_resume)
		connection_throttle_sender(connection, false);
}

static int events_wanted(const struct connection *connection)
{
	bool reads = !connection_is_waiting(connection) && !connection->has_read_all;

	return (reads ? EV_READ : 0) | (connection->is_blocked ? EV_WRITE : 0);
}

void connection_attend(struct connection *connection)
{
	if (connection->has_lost_token)
		grant_tell_of_end(connection);
	if (connection->has_unoffered_input && !connection->has_yielded)
		connection_offer_input(connection);
	/* A paced batch is completed first, so that it takes one write. */
	if (connection->owes_resume && flow_pace(connection))
		resume_if_owed(connection);
	if (!connection->is_blocked)
		connection_flush(connection);
	if (connection->cause)
		wind_down(connection);
	else
		resume_if_owed(connection);

	if (connection->state == CONNECTION_DEAD && !connection->is_touched)
		connection_free(connection);
	else if (connection->state == CONNECTION_OPEN || connection->state == CONNECTION_SHUT)
		wait_for(connection, events_wanted(connection), NULL);
}
