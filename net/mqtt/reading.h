/* Turns a client's message into writes, as `nearcast bridge` reads it. */
#pragma once

#include "net/mqtt/client.h"
#include "source/item.h"

/* Writes that are one instant. A message has one or more batches, and its last may be empty. */
struct mqtt_batch {
	/* These three are set only in a message's last. */
	bool is_last;
	uint8_t qos;
	uint16_t packet_id;

	bool releases;   /* it stands for a DISCONNECT */
	GError *failure; /* of the message, if it was known before any write; or NULL */
	size_t size;
	size_t count;
	struct write writes[]; /* followed by their names */
};

/* Copies the writes. */
struct mqtt_batch *mqtt_batch_new(struct mqtt_server *port, const struct write *writes,
                                  size_t count);
void mqtt_batch_free(struct mqtt_server *port, struct mqtt_batch *batch);

/* These two set the port's `reading` and `topics`. */
void mqtt_reading_start(struct mqtt_server *port);
void mqtt_reading_stop(struct mqtt_server *port);

/* Adds its batches to the queue. They must all be submitted, as the message cannot be read again.
 */
void mqtt_read_message(struct mqtt_client *client, const struct mqtt_message *message,
                       GQueue *batches);

/*
 * As topics_is_steady(), which also vouches for the topic's bytes. The source's own item, if that
 * is not NULL, keeps the answer until the item is voided or forgotten. This saves a search.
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
