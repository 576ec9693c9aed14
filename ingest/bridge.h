/* Publishes to the source what an MQTT or Redis broker carries: each topic is an item. */
#pragma once

#include "formats/availability.h"
#include "ingest/outbox.h"

struct bridge_options {
	const char *url;
	const char *password;       /* in place of the URL's; may be NULL */
	const char *authorities;    /* for mqtts; NULL for the system's */
	const char *client_id;      /* for MQTT; NULL for a random one */
	const char *const *filters; /* ends with NULL, and may be empty */
	struct payload_rules payloads;
	struct availability_rules availability;
	bool trusts_retained;
	nanos timeout; /* a broker that is silent for so long is lost */
};

/* Whether the options make sense, as bridge_run() requires. */
bool bridge_check(const struct bridge_options *options, GError **error);

/* Runs until it is stopped. Fails if the broker refuses it before it has ever worked. */
bool bridge_run(const struct bridge_options *options, struct outbox *outbox, GError **error);
