/* What has lately happened to a node's overlays, for an operator who looks afterwards. */
#pragma once

#include "base/nanos.h"

#include <glib.h>

struct node;

enum { MOST_EVENTS = 256 };

enum event_kind {
	/* Something has happened to a member. The subject is its name. */
	EVENT_JOINED,
	EVENT_BACK, /* after a break, with its place kept */
	EVENT_LEFT,
	EVENT_LOST,
	EVENT_SILENT,

	/* The subject is the name of a source. */
	EVENT_SOURCE_AWAY,
	EVENT_SOURCE_UP,
	EVENT_TAKEOVER,

	/* The subject is an address. */
	EVENT_REPLICA_UP,
	EVENT_REPLICA_LOST,
	EVENT_PROVIDER_LOST,
};

struct node_event {
	nanos time; /* since 1970 */
	enum event_kind kind;
	const char *text;
	char subject[];
};

/* Logs the text, and adds it to the node's events. Only the latest MOST_EVENTS are kept. */
void node_event(struct node *node, enum event_kind kind, const char *subject, const char *format,
                ...) G_GNUC_PRINTF(4, 5);
