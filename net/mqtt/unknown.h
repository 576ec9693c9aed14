/* The filter $unknown/EXPRESSION gets one message: the names in it that nobody has published. */
#pragma once

#include "net/mqtt/filter.h"

#define MQTT_UNKNOWN "$unknown/"

bool mqtt_inquire(struct mqtt_client *client, struct span filter, uint32_t id, GError **error);
/* Sends the answers that are known. The rest are sent later, unless a command is running. */
void mqtt_answer_inquiries(struct mqtt_client *client);
void mqtt_inquiries_free(struct mqtt_client *client);
