/* One client's connection, and what all those of a port share. */
#pragma once

#include "formats/topics.h"
#include "net/io/grant.h"
#include "net/mqtt/packet.h"
#include "net/mqtt/server.h"

/* The longest message about an item. One about an expression may be longer. */
enum { MQTT_LONGEST_USUAL_MESSAGE = 1024 };

/* The latest delivery that was encoded, to reuse for every client that gets the same one. */
struct mqtt_encoding {
	uint64_t serial;
	size_t length;
	char bytes[MQTT_LONGEST_USUAL_MESSAGE];
};

struct mqtt_server {
	struct server *server;
	struct mqtt_options options;
	struct listener *listener; /* NULL once it is leaving */
	char *address;
	LIST_HEAD(, mqtt_client) clients;
	LIST_HEAD(, mqtt_publisher) publishers;
	GHashTable *by_id; /* the clients that have an identifier */
	struct mqtt_reading *reading;
	struct topics *topics; /* shared, as any client may speak for a device */
	GHashTable *missed;    /* see net/mqtt/missed.h; or NULL */
	GQueue kept_echoes;    /* of bridges that have gone, oldest first */
	bool keeps_decimals;   /* see payload_rules_keep_decimals() */
	size_t unfinished_batches;
	bool awaits_readers; /* it is stopping, and has had NaN to send */
	nanos leaves_at;     /* the end of the wait, once all its clients have been told; or 0 */
	nanos notes_since;   /* the start of the span in which `notes` lines were to be logged */
	unsigned notes;
	struct mqtt_encoding encodings[2]; /* for 3.1.1, and for 5 */
};

struct mqtt_client {
	struct subscriber subscriber;
	struct connection *connection;
	struct mqtt_encoding *encoding; /* for its version */
	uint32_t special_filters;       /* how many cannot use the shared encoding */
	uint32_t prefixed_filters;      /* how many start with $within/ */
	uint8_t version;
	bool is_connected; /* it has been accepted */
	bool is_bridge;    /* its CONNECT said so */
	bool is_mirror;    /* it has had a filter whose messages are all retained */
	bool wants_problems;
	bool is_ending;  /* it gets no more values or acknowledgements */
	bool is_put_off; /* its next packet is to be read again later */

	struct mqtt_server *port;
	LIST_ENTRY(mqtt_client) among_all;
	char *id;                /* its identifier, a line break and its token's holder; or NULL */
	uint32_t largest_packet; /* that it takes */
	uint32_t to_skip;        /* the bytes left of a message that is too large */
	uint32_t looked_ahead;   /* the bytes of input whose writes the store has been told of */
	uint16_t burst_size;     /* the most messages that net/mqtt/burst.c reads ahead */
	bool asks_for_session;
	bool will_only_voids; /* what it would change goes NaN, as nobody can tell if it is true */

	struct table filters;            /* by their texts */
	struct table filters_by_channel; /* the same ones */
	struct mqtt_command *command;    /* while one runs over several turns */
	GSList *inquiries;               /* for unknown names */
	struct mqtt_echoes *echoes;      /* NULL until it has asked for No Local */

	struct mqtt_publisher *publisher;   /* NULL until it needs one */
	struct mqtt_publisher *predecessor; /* of the client that it replaced, until that is done */
	struct mqtt_message *will;          /* or NULL */
	nanos replays_until; /* until then, a bridge may be replaying retained messages */

	struct event *timer; /* or NULL */
	nanos keep_alive;    /* 0 for none */
	nanos connected_at;
	nanos heard_at;
	struct mqtt_ending *ending; /* until it has been told of its end; or NULL */
};

/* The client lives as long as it has the connection. */
void mqtt_client_start(struct mqtt_server *port, struct connection *connection);

/* Frees an ended client without waiting for its connection. `successor` may be NULL. */
void mqtt_client_close(struct mqtt_client *client, struct mqtt_client *successor);

/* Has the client's CONNECT read again in a moment. */
void mqtt_client_put_off_connect(struct mqtt_client *client);
/* Ends the client after a silence of one and a half intervals. */
void mqtt_client_keep_alive(struct mqtt_client *client, nanos interval);
