/*
 * Holds a client's deliveries back, to what its path carries and to the pace that it asked for.
 * They then wait in its subscriber, where newer values replace them. A connection has a flow only
 * while it is paced, busy, on a thin path or on one that has earned trust. Links have none. Not for
 * protocols.
 */
#pragma once

#include "net/io/connection.h"
#include "net/io/wakeups.h"

/* Bytes have gone to the socket. After enough of them, the path is watched for a while. */
void flow_note_write(struct connection *connection, size_t count);

/* Whether room must be checked after every delivery. */
bool flow_is_strict(const struct connection *connection);
/* The backlog, of at most `most`, below which room need not be checked. */
uint32_t flow_sure_room(const struct connection *connection, size_t most);
/* Whether its window is being watched, and widens so soon that a sender can wait for that. */
bool flow_is_near(const struct connection *connection);
/* 0 if it has none. */
nanos flow_pace(const struct connection *connection);

/* Whether more may be added to the output. If not, the connection is touched when it may. */
bool flow_has_room(struct connection *connection);

enum flow_room {
	FLOW_OPEN,
	FLOW_FULL,        /* the pace or the window rules out another delivery */
	FLOW_NEEDS_FLUSH, /* the caller is to flush, and then to ask flow_look_for_room() */
};

enum flow_room flow_note_delivery(struct connection *connection, bool is_first);
/* Whether the window has room, by what the kernel knows now. */
bool flow_look_for_room(struct connection *connection);

/* As subscriber_catch_up(). After false, the subscriber is resumed in a later turn. */
bool flow_catch_up(struct connection *connection, struct subscriber *subscriber, nanos patience);
/* Resumes the subscriber. A paced one is paused again once it has had its batch. */
void flow_resume(struct connection *connection, struct subscriber *subscriber);

/* The handler of the connections' wakeups. */
void flow_wake(struct wakeup *wakeup);
void flow_free(struct connection *connection);
