/*
 * Submits a client's writes in order, and acknowledges each message once they have been made. It
 * outlasts the client, to finish those and then to publish the will.
 */
#pragma once

#include "net/mqtt/reading.h"

struct mqtt_publisher {
	struct session *session;
	GQueue waiting; /* batches that the session has yet to take; the client's input waits too */

	/* Private. */
	struct mqtt_server *port;
	struct mqtt_client *client;    /* NULL once it has gone */
	struct mqtt_client *successor; /* has the client's identifier, and waits for its will */
	LIST_ENTRY(mqtt_publisher) among_all;
	struct event *wakeup;
	bool is_releasing;
	GError *failure;        /* of the message whose batches are being answered */
	GHashTable *unreleased; /* the identifiers of QoS 2 that await their PUBREL; or NULL */
	struct session *will_session; /* one of its own, so that the will is never held; or NULL */
	GQueue will;
};

/* A message of QoS 2 that comes again before its release is only acknowledged. */
void mqtt_publish(struct mqtt_client *client, const struct mqtt_message *message);
/* For a PUBREL. Returns whether one was due. */
bool mqtt_release_packet_id(struct mqtt_client *client, uint16_t packet_id);

/*
 * Lets the client's values stand, and then finishes its connection. While earlier messages are
 * unanswered, it only puts the packet off.
 */
void mqtt_release_holds(struct mqtt_client *client);

/* The client is about to be freed. `successor` may be NULL. */
void mqtt_publisher_leave(struct mqtt_client *client, struct mqtt_client *successor);
/* Drops whatever the publisher has yet to submit. */
void mqtt_publisher_free(struct mqtt_publisher *publisher);
