#include "net/io/listener.h"

#include "common/address.h"
#include "net/io/connections.h"
#include "net/server.h"

#include <errno.h>
#include <event2/listener.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
	/* Clients leave these free, so that a full node can still reach a new provider. */
	RESERVED_DESCRIPTORS = 32,
	/* How many of the reserved descriptors may be in use for refusals. */
	MOST_BEING_REFUSED = 8,
	/* So many are let in however little memory is left, so that someone can make room. */
	FEW_CONNECTIONS = 64,
};

#define COMPLAINT_INTERVAL (60 * SECOND)
#define REFUSAL_LINGER (250 * MILLISECOND)
/* Under TLS the refusal waits for the handshake, which takes round trips. */
#define TLS_REFUSAL_LINGER (2 * SECOND)

static const struct timeval rest_time = {.tv_usec = 50000};

struct listener {
	struct server *server;
	struct listener_options options;
	struct evconnlistener *socket;
	struct event *rested;
	size_t most_connections;
	nanos next_complaint;
	char *address;
	bool is_loopback;
};

static void complain(struct listener *listener, const char *cause)
{
	struct server *server = listener->server;

	if (server->now < listener->next_complaint)
		return;
	listener->next_complaint = server->now + COMPLAINT_INTERVAL;
	server_log(server, "%s takes no more connections for now, with %zu open: %s",
	           listener->address, server_connection_count(server), cause);
}

/* Stops accepting for a moment. Callers wait in the kernel meanwhile. */
static void rest(struct listener *listener)
{
	evconnlistener_disable(listener->socket);
	evtimer_add(listener->rested, &rest_time);
}

static void refuse(struct listener *listener, int socket, const char *cause)
{
	struct server *server = listener->server;
	const char *refusal = listener->options.refusal;

	complain(listener, cause);
	struct connection *connection = connection_accept(server, socket);

	connection_write(connection, refusal, strlen(refusal));
	connection_finish(connection);
	connection_set_timeout(connection, server->tls ? TLS_REFUSAL_LINGER : REFUSAL_LINGER);
	if (server_connection_count(server) >= listener->most_connections + MOST_BEING_REFUSED)
		rest(listener);
}

static void on_accept(G_GNUC_UNUSED struct evconnlistener *from, evutil_socket_t socket,
                      G_GNUC_UNUSED struct sockaddr *peer, G_GNUC_UNUSED int peer_size, void *data)
{
	struct listener *listener = data;
	const struct listener_options *options = &listener->options;
	size_t count = server_connection_count(listener->server);

	if (count >= listener->most_connections)
		refuse(listener, socket, "that is the limit, which follows `ulimit -n`");
	else if (count >= FEW_CONNECTIONS && connections_lack_memory(listener->server))
		refuse(listener, socket, "it is short of memory; raise --max-memory");
	else
		options->accept(options->context, connection_accept(listener->server, socket));
}

/* Out of descriptors, the socket stays readable, and the loop would spin on it. */
static void on_failure(G_GNUC_UNUSED struct evconnlistener *socket, void *data)
{
	struct listener *listener = data;

	complain(listener, g_strerror(errno));
	rest(listener);
}

static void on_rested(G_GNUC_UNUSED evutil_socket_t socket, G_GNUC_UNUSED short what, void *data)
{
	evconnlistener_enable(data);
}

static size_t most_connections(void)
{
	struct rlimit descriptors = {MAX_CONNECTIONS, MAX_CONNECTIONS};

	getrlimit(RLIMIT_NOFILE, &descriptors);
	return MIN(descriptors.rlim_cur - MIN(RESERVED_DESCRIPTORS, descriptors.rlim_cur / 2),
	           MAX_CONNECTIONS);
}

static const char *way_out(int failure)
{
	switch (failure) {
	case EADDRINUSE:
		return "; stop what listens there, or choose another port (0 picks a free one)";
	case EADDRNOTAVAIL:
		return "; listen on an address of this machine, and give others with --advertise";
	default:
		return "";
	}
}

static bool bind_socket(struct listener *listener, const char *text, GError **error)
{
	const unsigned flags = LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE;
	struct address address;
	struct addrinfo *found;

	if (!address_parse(&address, text, error))
		return false;
	int failure = address_resolve(&address, AI_PASSIVE, &found);

	if (failure)
		return error_set(error, "cannot listen on %s: %s", text, gai_strerror(failure));
	for (struct addrinfo *each = found; each && !listener->socket; each = each->ai_next) {
		listener->socket = evconnlistener_new_bind(listener->server->events, on_accept,
		                                           listener, flags, SOMAXCONN,
		                                           each->ai_addr, (int)each->ai_addrlen);
		failure = errno;
		if (!listener->socket && failure == EADDRINUSE)
			break;
	}
	freeaddrinfo(found);
	return listener->socket || error_set(error, "cannot listen on %s: %s%s", text,
	                                     g_strerror(failure), way_out(failure));
}

struct listener *listener_new(struct server *server, const struct listener_options *options,
                              GError **error)
{
	struct listener *listener = g_new(struct listener, 1);

	*listener = (struct listener){
		.server = server, .options = *options, .most_connections = most_connections()};
	if (!bind_socket(listener, options->address, error)) {
		g_free(listener);
		return NULL;
	}
	struct address bound = address_of_socket(evconnlistener_get_fd(listener->socket));

	listener->address = g_strdup(address_format(&bound).text);
	listener->is_loopback = address_is_loopback(&bound);
	listener->rested = evtimer_new(server->events, on_rested, listener->socket);
	evconnlistener_set_error_cb(listener->socket, on_failure);
	server->listeners = g_slist_prepend(server->listeners, listener);
	if (listener->is_loopback || access_is_guarded(&server->access))
		return listener;
	error_set(error,
	          "on %s anyone could publish, subscribe and join; set tokens with "
	          "--publish-token-file, --subscribe-token-file and --join-token-file, or name the "
	          "roles that need none with --open",
	          options->address);
	listener_free(listener);
	return NULL;
}

void listener_free(struct listener *listener)
{
	listener->server->listeners = g_slist_remove(listener->server->listeners, listener);
	event_free(listener->rested);
	evconnlistener_free(listener->socket);
	g_free(listener->address);
	g_free(listener);
}

/* The count is bounded, as a caller that is dropped may call again at once. */
void listener_drop_callers(struct listener *listener)
{
	for (int i = 0; i <= SOMAXCONN; i++) {
		int caller =
			accept4(evconnlistener_get_fd(listener->socket), NULL, NULL, SOCK_CLOEXEC);

		if (caller < 0)
			return;
		close(caller);
	}
}

const char *listener_address(const struct listener *listener)
{
	return listener->address;
}

bool listener_is_loopback(const struct listener *listener)
{
	return listener->is_loopback;
}
