/* Many connections to a broker, numbered from 0, and the traffic on them. */
#pragma once

#include "bench/nodes/loopback.h"
#include "bench/nodes/protocol.h"

typedef void message_handler(void *context, size_t client, const struct frame *message);

struct client_pool {
	size_t unacknowledged; /* subscriptions */
	uint64_t message_bytes;
	gint64 read_at; /* when the message in hand arrived, on GLib's monotonic clock */
	GError *error;  /* the first failure, after which nothing is sent or read */

	/* Private. */
	const struct protocol *protocol;
	message_handler *on_message;
	void *context;
	struct client *clients;
	size_t size;
	int watched;
	GString *output;
};

struct client_pool *client_pool_new(const struct protocol *protocol, size_t size,
                                    message_handler *on_message, void *context);
void client_pool_free(struct client_pool *pool);

void client_pool_fail(struct client_pool *pool, const char *cause);

/* These add to the output. `tls` may be NULL. */
void client_pool_connect(struct client_pool *pool, size_t client, int port, SSL_CTX *tls);
void client_pool_subscribe(struct client_pool *pool, const char *channel);
void client_pool_publish(struct client_pool *pool, struct span item, struct span value);

/* Sends all the output on one client's connection. */
void client_pool_send(struct client_pool *pool, size_t client);

/* Handles what has arrived. Returns false if nothing did in that time. */
bool client_pool_poll(struct client_pool *pool, int milliseconds);
