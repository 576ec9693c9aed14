/* One WebSocket client, as the files of this folder share it. */
#pragma once

#include "net/io/grant.h"
#include "net/io/wakeups.h"
#include "net/websocket/websocket.h"
#include "net/websocket/writer.h"

/* The latest reading that was encoded, to reuse for every client that gets the same one. */
struct encoded_reading {
	GString *text;
	uint64_t serial;
};

struct websockets {
	struct server *server;
	struct websocket_timeouts timeouts;
	struct frame_writer writer;
	struct wakeups *timers;
	struct encoded_reading plain;
	struct encoded_reading detailed;
};

struct websocket {
	struct subscriber subscriber;
	struct connection *connection;
	struct array_frame readings;
	bool wants_details;
	bool is_closed; /* nothing may follow a close frame */
	uint8_t pings;  /* sent since the client was last heard */
	struct websockets *shared;

	struct message_reader *reader; /* while a message is arriving */
	struct request *request;       /* while a message is being carried out */

	struct unknown_notices *notices;
	GSList *evictions;

	struct wakeup timer;
	nanos pace;
	nanos spoke_at; /* when it was last sent readings or a heartbeat */
	nanos heard_at;
	guint description; /* a hash of what it was last told of the node */
};

/* A stranger may do nothing until it shows a token. */
static inline bool websocket_is_stranger(const struct websocket *client)
{
	return !(connection_rights(client->connection) & RIGHT(ROLE_SUBSCRIBE));
}

/* output.c. These may be called during a delivery. */

const struct subscriber_kind *websocket_subscriber_kind(const struct websocket_options *options);
/* Completes the frame of readings, if there is one. */
void websocket_end_readings(struct websocket *client);
void websocket_send(struct websocket *client, enum wslay_opcode opcode, struct span payload);
/* Sends {"error", "channel"}. `channel` is NULL if the error is about none. */
void websocket_refuse(struct websocket *client, const struct span *channel, const char *cause);
/* Sends {"channel", "unknown"}. It is an unknown_teller. */
void websocket_tell_unknown(struct subscriber *subscriber, const struct channel *channel,
                            const GPtrArray *names);
/* Sends the cause as an error, unless it is NULL, and ends the connection. */
void websocket_close(struct websocket *client, enum wslay_status_code code, const char *cause);
/* Ends the connection, whose close frame has been written already. */
void websocket_finish(struct websocket *client);

/* request.c */

/* Carries out a message. If that takes several turns, the connection's input is held meanwhile. */
void request_start(struct websocket *client, struct span text);
void request_free(struct request *request);
/* Returns true once the subscription has gone. A pattern may take many calls. */
bool websocket_unsubscribe_some(struct websocket *client, struct span text);
/* Call when the client has started, or has shown a token. */
void websocket_welcome(struct websocket *client);

/* eviction.c */

/* Ends a pattern in slices, and then refuses it. It is the subscriber's evict(). */
void eviction_start(struct subscriber *subscriber, const struct channel *pattern,
                    const GError *error);
void eviction_free(void *data);

/* keep_alive.c */

/* Sends a heartbeat, the node's description and a ping, each if due, and sets the timer again. */
void websocket_keep_alive(struct wakeup *timer);
