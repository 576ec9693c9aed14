/*
 * A node's MQTT port. Its files, from the bottom:
 *
 *   packet, properties         the wire format
 *   client.h, reply            a client's state, and the packets that answer it
 *   filter, echo               what it follows, and what it has itself sent
 *   delivery, unknown          the messages that it gets
 *   ending                     the last that it gets, when the node sends it away
 *   subscribe                  SUBSCRIBE and UNSUBSCRIBE
 *   batch, missed              writes on their way, and those that did not arrive
 *   reading, publisher         from a message to writes, and from those to its acknowledgement
 *   publish, burst             PUBLISH, and its fast path
 *   connect, client, server    the life of a connection
 */
#pragma once

#include "formats/availability.h"
#include "net/server.h"

struct mqtt_server;

struct mqtt_options {
	const char *address;
	/* The lists within these rules are borrowed. */
	struct payload_rules payloads;
	struct availability_rules availability;
};

struct mqtt_server *mqtt_server_new(struct server *server, const struct mqtt_options *options,
                                    GError **error);
/* Ends its connections. Call it before server_free(). */
void mqtt_server_free(struct mqtt_server *mqtt);

/* As HOST:PORT, with the port that it got. */
const char *mqtt_server_address(const struct mqtt_server *mqtt);

/* The node is stopping: takes no more clients, and sends away those that it has. */
void mqtt_server_leave(struct mqtt_server *mqtt);
/*
 * Call after each turn from then on. Whether its readers have had their last values and its
 * devices' last writes have been made, or there has been time enough for that.
 */
bool mqtt_server_has_left(struct mqtt_server *mqtt);
