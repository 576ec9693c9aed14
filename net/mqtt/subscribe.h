/* SUBSCRIBE and UNSUBSCRIBE. */
#pragma once

#include "net/mqtt/client.h"

/* A long packet takes several turns: offer it again for as long as the client has a command. */
bool mqtt_take_filters(struct mqtt_client *client, struct mqtt_packet *packet, GError **error);
void mqtt_command_free(struct mqtt_command *command);
