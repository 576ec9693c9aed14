/* Turns a client's message into writes, as `nearcast bridge` reads it. */
#pragma once

#include "net/mqtt/batch.h"
#include "source/item.h"

/* These two set the port's `reading` and `topics`. */
void mqtt_reading_start(struct mqtt_server *port);
void mqtt_reading_stop(struct mqtt_server *port);

/* Adds the message's batches to the queue. All must be submitted, as it cannot be read twice. */
void mqtt_read_message(struct mqtt_client *client, const struct mqtt_message *message,
                       GQueue *batches);

/*
 * As topics_is_steady(). A steady topic has been checked before, so it is also valid. To save a
 * search, the answer is kept in the source's item, if there is one, until that is voided or
 * forgotten.
 */
static inline bool mqtt_topic_is_steady(const struct mqtt_server *port, struct span topic,
                                        struct source_item *item)
{
	if (!item)
		return topics_is_steady(port->topics, topic);
	if (!item->is_steady_topic)
		item->is_steady_topic = topics_is_steady(port->topics, topic);
	return item->is_steady_topic;
}

/* Tells the store of the numbers in a message that is yet to be read. */
void mqtt_expect_message(const struct mqtt_client *client, struct session *session,
                         const struct mqtt_message *message);
