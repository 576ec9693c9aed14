/* The packets that answer a client, and the lines that tell the operator what it did wrong. */
#pragma once

#include "net/mqtt/client.h"

void mqtt_write_packet(struct mqtt_client *client, enum mqtt_type type, struct span body);

/*
 * Writes a packet whose body has properties between two other parts. Before MQTT 5 they are left
 * out. `why` may be NULL, and is sent if the client wants it and has room for it.
 */
void mqtt_write_reply(struct mqtt_client *client, enum mqtt_type type, struct span before,
                      const GError *why, struct span after);

/* A PUBACK, PUBREC or PUBCOMP. `failure` may be NULL. */
void mqtt_acknowledge(struct mqtt_client *client, enum mqtt_type type, uint16_t packet_id,
                      const GError *failure);

/* The reason for an error of any domain. */
enum mqtt_reason mqtt_reason_of(const GError *error, enum mqtt_reason otherwise);

/* Logs a line about the client, at a limited rate. Few clients show why they were refused. */
void mqtt_note(const struct mqtt_client *client, const char *format, ...) G_GNUC_PRINTF(2, 3);
