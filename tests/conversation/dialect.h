/* A client protocol, as conversations speak it. A new one is a file and a row in dialects[]. */
#pragma once

#include "base/span.h"
#include "tests/conversation/grammar.h"
#include "tests/net/local_node.h"

#include <json-c/json.h>

/* The item that shows, at the end of a conversation, that values still get through. */
#define PROBE_ITEM "probe"

/* What a client has been delivered. */
struct deliveries {
	unsigned count;
	size_t longest_channel;
	struct value latest;
};

struct dialect {
	const char *name;
	enum port port;
	grammar_rule *opening; /* what a client sends on connecting, or NULL */
	grammar_rule *request;
	grammar_rule *probe; /* shows the token unless the opening has, and follows PROBE_ITEM */

	/* A reader checks all that a node sends, and aborts at anything malformed. */
	void *(*reader_new)(struct deliveries *deliveries);
	void (*reader_free)(void *reader);
	/* Removes from `input` what it has read. */
	void (*read)(void *reader, GString *input);
};

extern const struct dialect resp2_dialect, resp3_dialect, http_dialect, websocket_dialect,
	mqtt3_dialect, mqtt5_dialect;

enum { DIALECT_COUNT = 6 };

extern const struct dialect *const dialects[DIALECT_COUNT];

/* For a reader to call. Aborts unless the value is a number, NaN, or empty for an absent item. */
void deliveries_add(struct deliveries *deliveries, struct span channel, struct span value);
/* The same for a reading as HTTP and WebSocket give it. */
void deliveries_add_json(struct deliveries *deliveries, json_object *reading);
