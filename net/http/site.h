/*
 * What the connections of one HTTP port share. Each holds a reference, as it may outlast the port.
 */
#pragma once

#include "net/http/chunk.h"
#include "net/http/server.h"

#include <stdint.h>

struct site {
	struct server *server;
	struct guard *guard;
	struct http_timeouts timeouts;
	/* The latest event that was encoded, to reuse for every stream that gets the same one. */
	struct chunk event;
	uint64_t event_serial;
	struct websockets *websockets;
};

/* Takes over the guard. */
struct site *site_new(struct server *server, struct guard *guard, struct http_timeouts timeouts);
struct site *site_ref(struct site *site);
void site_unref(struct site *site);
