/*
 * No Local: a client is not sent its own values. A value does not say who published it, so those
 * that the client has sent are remembered until they come back. Where that leaves a doubt the value
 * is sent, as an echo is better than a copy that stays wrong.
 */
#pragma once

#include "net/mqtt/filter.h"

struct mqtt_echoes *mqtt_echoes_new(struct node *node);
void mqtt_echoes_free(struct mqtt_echoes *echoes);

/* Call before the client's value is written. */
void mqtt_echoes_expect(struct mqtt_echoes *echoes, struct span item, const struct value *value,
                        bool is_retained);

/* Whether the client has published the item, and whether it retains a value that it was sent. */
bool mqtt_echoes_has_published(const struct mqtt_echoes *echoes, struct span item);
bool mqtt_echoes_retains(const struct mqtt_echoes *echoes, struct span item);

enum mqtt_echo_verdict {
	MQTT_SEND_VALUE,
	MQTT_SEND_NOTHING,
	/* The client's own value did not replace the one that it retains, so that must be cleared.
	 */
	MQTT_SEND_EMPTY,
};

/* For each delivery on a filter with No Local. */
enum mqtt_echo_verdict mqtt_echoes_judge(struct mqtt_echoes *echoes, struct span item,
                                         const struct value *value, bool is_retained);
