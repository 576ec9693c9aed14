/* Accepts connections on a port, within the server's limit and with its TLS. */
#pragma once

#include "net/io/connection.h"

#include <glib.h>

struct listener;

struct listener_options {
	const char *address; /* HOST:PORT, where port 0 picks a free one */
	/* Must call connection_serve(). */
	void (*accept)(void *context, struct connection *connection);
	void *context;
	const char *refusal; /* sent, in place of that, when there are too many connections */
};

/* Refuses any address but loopback unless the server's access is guarded. */
struct listener *listener_new(struct server *server, const struct listener_options *options,
                              GError **error);
void listener_free(struct listener *listener);

/* Closes the connections that wait in the kernel to be accepted, with what they have sent. */
void listener_drop_callers(struct listener *listener);

/* As HOST:PORT, in numbers, with the port that it got. */
const char *listener_address(const struct listener *listener);
bool listener_is_loopback(const struct listener *listener);
