/* WebSocket clients, from the end of their handshake. docs/http.md describes their messages. */
#pragma once

#include "net/io/connection.h"

/* What the WebSocket clients of one port share. */
struct websockets;

struct websocket_timeouts {
	nanos token;   /* for a client that may do nothing without one */
	nanos silence; /* for a client that sends nothing, not even the answer to a ping */
};

struct websockets *websockets_new(struct server *server, struct websocket_timeouts timeouts);
/* The memory is freed once the last client has gone too. */
void websockets_unref(struct websockets *websockets);

struct websocket_options {
	nanos pace;
	bool is_observer;
	bool wants_details; /* as nearcast.js does, to move between nodes and renew tokens */
};

/* Serves the connection until it ends. */
void websocket_accept(struct websockets *websockets, struct connection *connection,
                      const struct websocket_options *options);
