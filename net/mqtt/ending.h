/*
 * The node's last words to a client. Stock clients keep their last values while they try to connect
 * again, so NaN comes first: always for a mirror, and for any client if the node is stopping.
 */
#pragma once

#include "net/mqtt/client.h"

/*
 * Ends the connection, saying why in MQTT 5. Frees the error. Many values take several turns, in
 * which the client gets nothing else. Do not call it within a delivery.
 */
void mqtt_client_end(struct mqtt_client *client, GError *why);
/* The same, but safe anywhere, as it acts later. */
void mqtt_client_end_soon(struct mqtt_client *client, GError *why);
/* The same at once, with no further NaN. */
void mqtt_client_cut_off(struct mqtt_client *client, GError *why);

/* The client is about to be freed. */
void mqtt_ending_cancel(struct mqtt_client *client);
