/* Keeps items close to an HTTP endpoint, with as few requests as their tolerance allows. */
#pragma once

#include "core/value/tolerance.h"
#include "formats/readings.h"
#include "ingest/endpoint.h"
#include "ingest/outbox.h"

struct poller_options {
	struct endpoint_options endpoint;
	struct selection selection;
	struct tolerance tolerance;
	nanos shortest_interval;
	nanos longest_interval;
	nanos stale_after; /* of failing, before the items go NaN */
	bool is_once;
};

/* Runs until it is stopped. Fails if the first answer shows that it could never work. */
bool poller_run(const struct poller_options *options, struct outbox *outbox, GError **error);
