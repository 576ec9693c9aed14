/* The messages that a client gets. All are at QoS 0, as a newer value replaces one that is lost. */
#pragma once

#include "net/mqtt/filter.h"

/* As deliver() in struct subscriber_kind. */
bool mqtt_deliver(struct subscriber *subscriber, const struct delivery *delivery);

/* A message whose topic is the filter itself. */
void mqtt_send(struct mqtt_client *client, const struct mqtt_filter *filter, struct span payload);
