/* The packets with which a client publishes. */
#pragma once

#include "net/mqtt/client.h"

bool mqtt_check_topic(struct span topic, GError **error);

/* The payload of a message that is too large need not have come, and counts as empty. */
bool mqtt_take_publish(struct mqtt_client *client, struct mqtt_packet *packet, GError **error);
bool mqtt_take_pubrel(struct mqtt_client *client, struct mqtt_packet *packet, GError **error);

/*
 * If a write waits for the store, tells the store of the later messages, so that they share a
 * commit. Returns how many bytes it has looked through.
 */
size_t mqtt_look_ahead(const struct mqtt_client *client, struct span input);
