/* CONNECT and DISCONNECT. */
#pragma once

#include "net/mqtt/client.h"

bool mqtt_take_connect(struct mqtt_client *client, struct mqtt_packet *packet, GError **error);
/* Answers a CONNECT that has failed, where its version has a way to. */
void mqtt_refuse_connect(struct mqtt_client *client, const GError *why);

bool mqtt_take_disconnect(struct mqtt_client *client, struct mqtt_packet *packet, GError **error);
