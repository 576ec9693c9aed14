/* A plain client of a server, such as anyone could write. A refusal or a break ends the trial. */
#pragma once

#include "bench/nodes/protocol.h"

#include <event2/event.h>

struct client;

typedef void client_handler(void *context, struct span item, struct span value);

struct client_options {
	const struct protocol *protocol;
	const char *host;
	int port;
	bool uses_tls;
	client_handler *on_value; /* NULL for a publisher */
	void *context;
};

/* Connects from the present network namespace, and waits for a server that is still starting. */
struct client *client_connect(struct event_base *events, const struct client_options *options);

/* Takes all the channels at once, as they make up one HTTP request. */
void client_subscribe(struct client *client, const GPtrArray *channels);
void client_publish(struct client *client, const char *item, const char *value);
