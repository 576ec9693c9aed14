/*
 * A socket, with or without TLS, for any protocol. Input is parsed where it was read. Output is
 * gathered, and written once a turn of the loop. An idle connection holds no buffer.
 *
 * The server owns every connection, and frees one only between callbacks. So nothing here calls
 * back into a protocol or into the node, and all of it is safe within a delivery.
 */
#pragma once

#include "base/buffer.h"
#include "core/clients/subscriber.h"

#include <event2/event_struct.h>
#include <sys/queue.h>

struct server;
struct session;

/* `owner` is the protocol's own state for the connection. */
struct protocol {
	/*
	 * Returns how many bytes it has dealt with. The rest come again, with more behind them. It
	 * should return as soon as connection_takes_input() is false.
	 */
	size_t (*receive)(void *owner, const char *bytes, size_t length);
	/* Output has drained, after connection_has_room() returned false. May be NULL. */
	void (*resume)(void *owner);
	/* Called once, however the connection ends, and then never used again: free the owner. */
	void (*closed)(void *owner, const char *cause);
	/* NULL unless it delivers values. The subscriber is resumed in place of resume(). */
	struct subscriber *(*subscriber)(void *owner);
	/* The source's replicas have changed, or this one is saying farewell. May be NULL. */
	void (*replicas_changed)(void *owner);
	/* Returns the session, if there is one, so that a renewal can reach it. May be NULL. */
	struct session *(*session)(void *owner);
	/*
	 * Its token has expired, or the node no longer takes it. The subscriber has had NaN for
	 * each value, and the connection is ending. This may write why. May be NULL.
	 */
	void (*token_ended)(void *owner, const GError *why);
	/* Completes what it has begun in the output, which is about to be written. May be NULL. */
	void (*complete_output)(void *owner);
	bool has_unanswered_input;  /* it takes messages that get no reply */
	bool has_token_per_request; /* so the connection outlasts a token */
};

enum connection_state {
	CONNECTION_DIALING,
	CONNECTION_HANDSHAKING,
	CONNECTION_OPEN,
	CONNECTION_SHUT, /* all is written, and it waits for the peer to close too */
	CONNECTION_DEAD,
};

/* The members are private. */
struct connection {
	struct buffer output;
	int socket;
	uint8_t recent_output;    /* the rough size of the latest write, as a guess at the next */
	uint8_t unwatched_output; /* roughly what was written since its path was last watched */
	enum connection_state state : 3;
	bool is_link : 1;
	bool must_earn_trust : 1; /* it is not on loopback, so all deliveries keep to a window */
	bool is_touched : 1;      /* the end of the turn will attend to it */
	bool is_blocked : 1;      /* the socket takes no more for now */
	bool owes_resume : 1;     /* its protocol found no room, and waits to be resumed */
	bool is_input_paused : 1; /* by its protocol */
	bool is_throttled;        /* until those who read what it sends have caught up */
	bool owes_replies : 1;    /* see connection_owe_replies() */
	bool has_put_off_end : 1; /* its input has ended, but it still owes replies */
	bool has_unoffered_input : 1;
	bool has_yielded : 1; /* its unoffered input waits for a later turn */
	bool has_read_all : 1;
	bool was_reset : 1;      /* as a write found, after which reading finds an ordinary end */
	bool is_interrupted : 1; /* by connections_interrupt() */
	bool is_misconfigured : 1;
	bool has_lost_token : 1; /* and has yet to be told */
	bool is_ungated : 1;     /* it joins two replicas, so net/io/gate.h lets all through */
	uint32_t sure_room;      /* a backlog below this needs no check for room */
	struct buffer input;     /* what the protocol has left for later */
	struct server *server;
	const struct protocol *protocol;
	void *owner;
	union {
		struct dial *dial; /* of a link */
		struct flow *flow; /* of a client */
	};
	struct gated_output *gated; /* NULL unless the server has a gate */
	struct grant *grant;        /* see net/io/grant.h */
	struct ssl_st *tls;
	struct event *timeout;
	char *cause; /* why it is ending; NULL until then */
	LIST_ENTRY(connection) in_server;
	nanos last_progress; /* when the socket last took output */
	struct event readiness;
};

/* Starts to connect a link, with the server's TLS. Output may follow at once. */
struct connection *connection_dial(struct server *server, const char *address);
/* Takes over a socket that a listener accepted. */
struct connection *connection_accept(struct server *server, int socket);

/*
 * Sets the connection's protocol, whose subscriber must be ready for use. Within receive(), this
 * hands the rest of the input to the new protocol.
 */
void connection_serve(struct connection *connection, const struct protocol *protocol, void *owner);

/* NULL unless its protocol delivers values. */
static inline struct subscriber *connection_subscriber(const struct connection *connection)
{
	const struct protocol *protocol = connection->protocol;

	return protocol && protocol->subscriber ? protocol->subscriber(connection->owner) : NULL;
}

/* A link joins two nodes. Its writes are timed, and it stays open until the node is freed. */
void connection_mark_link(struct connection *connection);

/* The slow half of connection_reserve(). */
void connection_make_space(struct connection *connection, size_t size);

/* Whether connection_reserve() would have nothing to do. */
static inline bool connection_fits(const struct connection *connection, size_t size)
{
	return buffer_space(&connection->output) >= size;
}

/* Returns where up to `size` bytes of output can be put. connection_commit() takes their end. */
static inline char *connection_reserve(struct connection *connection, size_t size)
{
	if (!connection_fits(connection, size))
		connection_make_space(connection, size);
	return connection->output.end;
}

static inline void connection_commit(struct connection *connection, char *end)
{
	connection->output.end = end;
	/* A fan-out writes to more buffers in turn than the processor follows by itself. */
	__builtin_prefetch(end + 256, 1);
}

void connection_write(struct connection *connection, const void *bytes, size_t length);

/* Removes the output after its first `backlog` bytes. The result lasts until the next write. */
static inline struct span connection_take_back(struct connection *connection, size_t backlog)
{
	struct buffer *output = &connection->output;
	size_t length = buffer_length(output) - backlog;

	if (length > 0)
		output->end -= length;
	return (struct span){output->end, length};
}

/* The output that the socket has not taken yet. */
static inline size_t connection_backlog(const struct connection *connection)
{
	return buffer_length(&connection->output);
}

enum { CONNECTION_SMALL_BACKLOG = 8 * 1024 };

/* The slow halves of connection_has_room() and connection_end_delivery(). */
bool connection_make_room(struct connection *connection);
bool connection_make_room_after(struct connection *connection, const struct delivery *delivery);

static inline bool connection_has_sure_room(const struct connection *connection)
{
	return connection_backlog(connection) < connection->sure_room;
}

/* Whether the peer keeps up. After false, it will be resumed. */
static inline bool connection_has_room(struct connection *connection)
{
	return connection_has_sure_room(connection) || connection_make_room(connection);
}

/* Call after writing a delivery, and return the result from deliver(). */
static inline bool connection_end_delivery(struct connection *connection,
                                           const struct delivery *delivery)
{
	return (connection_has_sure_room(connection) && !delivery->is_first) ||
	       connection_make_room_after(connection, delivery);
}

/* Delivers what has fallen due while its subscriber was paused, as far as there is room. */
void connection_catch_up(struct connection *connection);

/* From now on, a client's deliveries go out in at most one batch in that time. 0 ends that. */
void connection_set_pace(struct connection *connection, nanos pace);

/* Stops reading, as while a reply is awaited. The peer's departure is not seen meanwhile. */
void connection_pause_input(struct connection *connection);
void connection_resume_input(struct connection *connection);

/* While replies are owed, the connection stays open even if the peer has ended its input. */
void connection_owe_replies(struct connection *connection, bool owes);

/* Whether its input must stay where it is for now. */
static inline bool connection_is_waiting(const struct connection *connection)
{
	return connection->is_input_paused || connection->is_throttled ||
	       connection->has_put_off_end;
}

/* Whether the peer has sent anything that the protocol is yet to be offered, or has put off. */
bool connection_has_input_due(const struct connection *connection);

/* False while it waits, and once it is ending. */
static inline bool connection_takes_input(const struct connection *connection)
{
	return !connection_is_waiting(connection) && !connection->cause;
}

/* All zeros is the start of a call to receive(). */
struct input_share {
	uint64_t next_look; /* the progress at which the clock is read again */
	nanos end;
};

/*
 * One read may bring thousands of costly commands. Call between them, with the bytes taken so far.
 * After false, receive() must return, and is offered the rest in a later turn.
 */
bool connection_may_go_on(struct connection *connection, struct input_share *share, size_t taken);

/* Whether its buffers, or those of all connections together, are past their limits. */
bool connection_is_overdrawn(const struct connection *connection);
/* The same, if it is to keep so much of the input that it is being offered. */
bool connection_would_be_overdrawn(const struct connection *connection, size_t input);

/*
 * Counts `size` more bytes that a protocol keeps for the connection, as if they were a buffer.
 * Fails if it may not keep so much, with the `borrowed` bytes that it has already. The protocol
 * refunds all before the connection ends.
 */
bool connection_borrow(struct connection *connection, size_t size, size_t borrowed);
/* As connection_borrow(), but cannot fail. For memory that has counted as input until now. */
void connection_charge(struct connection *connection, size_t size);
void connection_refund(struct connection *connection, size_t size);

/* Aborts it after so long, unless this is called again first. NEVER cancels. */
void connection_set_timeout(struct connection *connection, nanos delay);

/*
 * Both lead to closed() at the end of the turn, and no more input is offered. After a finish the
 * peer still gets the output, if it reads it within a few seconds.
 */
void connection_finish(struct connection *connection);
void connection_abort(struct connection *connection, const char *cause);
/* Aborts it, and has the kernel too discard what it has not sent. The peer sees a reset. */
void connection_reset(struct connection *connection);

/* Within closed(): whether the peer ended it in the ordinary way. */
static inline bool connection_was_closed(const struct connection *connection)
{
	return connection->has_read_all && !connection->was_reset;
}

/* Within closed(): whether the two ends disagree about TLS, which trying again will not cure. */
static inline bool connection_is_misconfigured(const struct connection *connection)
{
	return connection->is_misconfigured;
}
