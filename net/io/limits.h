/* What a node accepts from the network. docs/limits.md tells what happens past each. */
#pragma once

enum { KIB = 1024, MIB = 1024 * KIB };

enum {
	MAX_CONNECTIONS = 100000,
	MAX_TOKEN_LENGTH = 8000, /* so that AUTH fits in MAX_STRANGER_BUFFER */
	MAX_PACE_SECONDS = 60,

	MAX_COMMAND_SIZE = 32 * MIB,
	MAX_COMMAND_WORDS = 1000001,
	MAX_WORD_SIZE = 64 * KIB, /* also of a whole inline command */
	MAX_TRANSACTION_SIZE = 8 * MIB,
	MAX_WEBSOCKET_MESSAGE = MIB,
	MAX_WEBSOCKET_STRINGS = 100000, /* in one message */
	MAX_UNREAD_REPLIES = 64 * MIB,  /* enough to acknowledge the largest SUBSCRIBE */

	/* The budget of all buffers together is MAX_BUFFERED, or a part of --max-memory if less. */
	MAX_BUFFERED = 256 * MIB,
	BUFFERS_IN_MAX_MEMORY = 8,
	LARGE_BUFFER = 512 * KIB, /* the most for one connection, once that budget is spent */
	SMALL_BUFFER = 8 * KIB,   /* the most for one, once the node has no memory left */

	MAX_MQTT_PACKET = MIB,
	MAX_MQTT_CONNECT = 32 * KIB,
	MAX_MQTT_SKIPPED = 32 * MIB, /* of a message in 3.1.1, which cannot be told of the limit */
	MAX_MQTT_INQUIRIES = 16,     /* for unknown names, that one connection waits for */

	LEAST_MEMORY = 32 * MIB,

	/* A stranger is a connection that has yet to show a token that it needs. */
	MAX_STRANGER_BUFFER = 8 * KIB,
	MAX_STRANGER_SECONDS = 30,
};
