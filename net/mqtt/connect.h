/* CONNECT and DISCONNECT. */
#pragma once

#include "net/mqtt/client.h"

bool mqtt_take_connect(struct mqtt_client *client, struct mqtt_packet *packet, GError **error);
bool mqtt_take_disconnect(struct mqtt_client *client, struct mqtt_packet *packet, GError **error);
