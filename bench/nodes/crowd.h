/* Many connections to a broker, numbered from 0, and the traffic on them. */
#pragma once

#include "bench/nodes/loopback.h"
#include "bench/nodes/protocol.h"

typedef void message_handler(void *context, size_t member, const struct frame *message);

struct crowd {
	size_t unacknowledged; /* subscriptions */
	uint64_t message_bytes;
	gint64 read_at; /* when the message in hand arrived, on GLib's monotonic clock */
	GError *error;  /* the first failure, after which nothing is sent or read */

	/* Private. */
	const struct protocol *protocol;
	message_handler *on_message;
	void *context;
	struct member *members;
	size_t size;
	int watched;
	GString *output;
};

struct crowd *crowd_new(const struct protocol *protocol, size_t size, message_handler *on_message,
                        void *context);
void crowd_free(struct crowd *crowd);

void crowd_fail(struct crowd *crowd, const char *cause);

/* These add to the output. `tls` may be NULL. */
void crowd_connect(struct crowd *crowd, size_t member, int port, SSL_CTX *tls);
void crowd_subscribe(struct crowd *crowd, const char *channel);
void crowd_publish(struct crowd *crowd, struct span item, struct span value);

/* Sends all the output on one member's connection. */
void crowd_send(struct crowd *crowd, size_t member);

/* Handles what has arrived. Returns false if nothing did in that time. */
bool crowd_poll(struct crowd *crowd, int milliseconds);
