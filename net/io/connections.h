/* All the connections of a server, and what the files that drive them share. Not for protocols. */
#pragma once

#include "net/io/access.h"
#include "net/io/connection.h"
#include "net/io/limits.h"
#include "net/server.h"

#include <glib.h>

enum { READ_SIZE = 256 * KIB, SHORT_LEFTOVER = 4 * KIB };

struct connections {
	LIST_HEAD(, connection) all;
	size_t count;
	GPtrArray *touched_links;
	GPtrArray *touched_clients;
	GPtrArray *yielded;
	struct connection *sender; /* whose input is being dealt with, or NULL */
	struct throttle *throttle;
	struct wakeups *wakeups; /* of their flows */
	struct gate *gate;       /* or NULL */
	size_t buffered;         /* the memory that their buffers hold */
	uint64_t bytes_read;     /* since the start */
	bool has_streamer; /* in this turn, a peer has sent a batch without waiting for replies */
	const void *last_read; /* the connection, only to compare with; NULL as a turn starts */
	nanos reads_until;     /* NEVER before a turn's first read */
	nanos link_write_cost;
	struct grant *grants[ALL_RIGHTS + 1]; /* of the latest static token with those rights */
	GHashTable *accounts;                 /* of the holders of signed tokens */
	struct ration *ration;                /* NULL until a signature has been checked */
	/* Every read goes here, behind room for what the one before left over. */
	char input[SHORT_LEFTOVER + READ_SIZE];
};

struct connections *connections_new(struct server *server);
/* Closes those that are left, after one last try at their output. */
void connections_free(struct connections *connections);

/* The memory that their buffers should hold, at most. */
size_t connections_budget(const struct server *server);
bool connections_lack_memory(const struct server *server);
/* Whether one connection may have buffers of this size, given what all the others have. */
bool connections_may_keep(const struct server *server, size_t size);
/* The output that any connection may gather. It is small, as a fan-out fills all at once. */
size_t connections_small_backlog(const struct server *server);

/* Closes all but the links. */
void connections_close_clients(struct connections *connections);

/* Resets all connections but those between replicas, with whatever they have yet to write. */
void connections_interrupt(struct connections *connections);

void connections_review_tokens(struct connections *connections);
void connections_tell_of_replicas(struct connections *connections);
bool connections_have_clients(const struct connections *connections);
bool connections_have_ending_clients(const struct connections *connections);

/* Goes on with the input of the connections that have yielded, in order, until the deadline. */
void connections_serve_yielded(struct connections *connections, nanos deadline);

/*
 * Ends the turn: writes output, resumes those who have room, and frees those who have ended.
 * Clients that it has not come to by the deadline go first in the next turn. Links never wait.
 */
void connections_attend(struct connections *connections, nanos deadline);

static inline bool connections_await_attention(const struct connections *connections)
{
	return connections->touched_clients->len + connections->yielded->len > 0;
}

/* Queues the connection for connections_attend(). */
static inline void connection_touch(struct connection *connection)
{
	if (connection->is_touched)
		return;
	struct connections *connections = connection->server->connections;

	connection->is_touched = true;
	g_ptr_array_add(connection->is_link ? connections->touched_links
	                                    : connections->touched_clients,
	                connection);
}

/* One connection's part of connections_attend(), which may free it. */
void connection_attend(struct connection *connection);
/* What connection_finish() and connection_abort() share. The first cause stands. */
void connection_end(struct connection *connection, const char *cause);

void connection_read(struct connection *connection);
/* Offers the protocol what it has left over. */
void connection_offer_input(struct connection *connection);
void connection_flush(struct connection *connection);
