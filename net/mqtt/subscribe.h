/* SUBSCRIBE and UNSUBSCRIBE. */
#pragma once

#include "net/mqtt/client.h"

/* A long one takes several turns. While the client has a command, offer the same packet again. */
bool mqtt_take_filters(struct mqtt_client *client, struct mqtt_packet *packet, GError **error);
void mqtt_command_free(struct mqtt_command *command);
