/*
 * Makes use of an MQTT broker's retained messages, for one connection.
 *
 * A broker drops messages when its queue for a client overflows, and does not say so. The answer to
 * a probe waits in that same queue, so the messages that come before it show how long the queue
 * was. After a long one, each topic's retained message is compared with the last that arrived.
 */
#pragma once

#include "ingest/broker.h"

struct retained;

/* The requests that this module makes on the connection. */
struct retained_requests {
	void (*probe)(struct broker *broker);
	void (*read_again)(struct broker *broker, const char *topic);
};

/* The caller sends the first probe, right after its subscription. */
struct retained *retained_new(struct broker *broker, const struct retained_requests *requests);
void retained_free(struct retained *retained);

/* Takes every message, and passes on those that are news. */
void retained_take(struct retained *retained, const struct topic_message *message);

/* Call it for the first answer to any of the probes that were sent since the last call. */
void retained_take_answer(struct retained *retained, nanos now);

/* Call it often, once the subscription has been sent. */
void retained_keep_probing(struct retained *retained, nanos now);
