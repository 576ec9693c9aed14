/* A real node in the test's own process, with its ports on loopback. */
#pragma once

#include "net/server.h"

enum port { PORT_RESP, PORT_HTTP, PORT_MQTT, PORT_COUNT };

struct local_node {
	/* Set by the caller. */
	const char *name;
	const char *advertised;     /* where other nodes are to reach it */
	const char *source_address; /* NULL at the source */
	const char *token;          /* which every role then takes, or NULL */
	const char *secret;         /* of signed tokens, or NULL */
	unsigned degree;
	nanos stale_after; /* of a source; 0 for the default */

	/* While it runs. */
	struct server *server;
	const char *addresses[PORT_COUNT];
	struct resp_server *resp;
	struct http_server *http;
	struct mqtt_server *mqtt;
	unsigned starts;
};

/* It may be started again after a stop, and then has forgotten everything. */
void local_node_start(struct local_node *node);
void local_node_stop(struct local_node *node);

/* As on SIGHUP, with another secret. */
void local_node_reload(struct local_node *node, const char *secret);

/* One turn of its loop, without waiting. */
void local_node_turn(struct local_node *node);

/* By hand, at a source. Returns how many follow the item, or -1. */
long local_publish(const struct server *source, struct span item, struct span value);
