/*
 * No Local: a client is not sent its own values. A value does not say who published it, so the
 * client's values are remembered until they come back. Where that leaves a doubt, the value
 * is sent, as an echo is better than a copy that stays wrong.
 */
#pragma once

#include "net/mqtt/filter.h"

/* Sets the client's `echoes`. A bridge takes over those of its previous connection. */
void mqtt_echoes_start(struct mqtt_client *client);
/* The port keeps those of its latest few bridges, and the rest are freed. */
void mqtt_echoes_stop(struct mqtt_client *client);
void mqtt_echoes_free_kept(struct mqtt_server *port);

/* A value in a message from the client. */
struct mqtt_own_value {
	struct span item;
	const struct value *value;
	bool is_topic; /* the item is the message's topic, and no part of its JSON */
	bool is_retained;
};

/* Call before the value is written. */
void mqtt_echoes_expect(struct mqtt_echoes *echoes, const struct mqtt_own_value *own);
/*
 * The same for a value that a bridge replays. Returns whether that is news: the bridge has given
 * the item another value on an earlier connection, and has been sent nothing else since.
 */
bool mqtt_echoes_take_replay(struct mqtt_echoes *echoes, const struct mqtt_own_value *own);

/* Whether the client has given the item a value in the same way, on this connection. */
bool mqtt_echoes_has_published(const struct mqtt_echoes *echoes, const struct mqtt_own_value *own);
/* Whether the client retains a value that it was sent on this connection. */
bool mqtt_echoes_retains(const struct mqtt_echoes *echoes, struct span item);

enum mqtt_echo_verdict {
	MQTT_SEND_VALUE,
	MQTT_SEND_NOTHING,
	/* The client published without the retain flag, so its retained value must be cleared. */
	MQTT_SEND_EMPTY,
};

/* For each delivery on a filter with No Local. */
enum mqtt_echo_verdict mqtt_echoes_judge(struct mqtt_echoes *echoes, struct span item,
                                         const struct value *value, bool is_retained);
