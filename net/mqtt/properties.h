/* The properties that packets have in MQTT 5 (2.2.2). */
#pragma once

#include "net/mqtt/packet.h"

enum mqtt_property {
	MQTT_PAYLOAD_FORMAT = 0x01,
	MQTT_MESSAGE_EXPIRY = 0x02,
	MQTT_CONTENT_TYPE = 0x03,
	MQTT_RESPONSE_TOPIC = 0x08,
	MQTT_CORRELATION_DATA = 0x09,
	MQTT_SUBSCRIPTION_ID = 0x0b,
	MQTT_SESSION_EXPIRY = 0x11,
	MQTT_ASSIGNED_CLIENT_ID = 0x12,
	MQTT_AUTHENTICATION_METHOD = 0x15,
	MQTT_AUTHENTICATION_DATA = 0x16,
	MQTT_WANTS_PROBLEMS = 0x17,
	MQTT_WILL_DELAY = 0x18,
	MQTT_WANTS_RESPONSE_INFORMATION = 0x19,
	MQTT_SERVER_REFERENCE = 0x1c,
	MQTT_REASON_STRING = 0x1f,
	MQTT_RECEIVE_MAXIMUM = 0x21,
	MQTT_TOPIC_ALIAS_MAXIMUM = 0x22,
	MQTT_TOPIC_ALIAS = 0x23,
	MQTT_USER_PROPERTY = 0x26,
	MQTT_MAXIMUM_PACKET_SIZE = 0x27,
	MQTT_HAS_SHARED_SUBSCRIPTIONS = 0x2a,
	MQTT_PROPERTY_COUNT
};

/* Where a client may send properties. */
enum mqtt_place {
	MQTT_IN_CONNECT = 1 << 0,
	MQTT_IN_WILL = 1 << 1,
	MQTT_IN_PUBLISH = 1 << 2,
	MQTT_IN_PUBREL = 1 << 3,
	MQTT_IN_SUBSCRIBE = 1 << 4,
	MQTT_IN_UNSUBSCRIBE = 1 << 5,
	MQTT_IN_DISCONNECT = 1 << 6,
};

struct mqtt_properties {
	uint64_t present;                      /* a bit for each */
	uint32_t numbers[MQTT_PROPERTY_COUNT]; /* of those that are present */
	struct span pace;                      /* the user property of that name; may be empty */
};

/* Reads nothing before MQTT 5. Fails if the reader has had a fault, here or earlier. */
bool mqtt_read_properties(struct mqtt_properties *properties, struct mqtt_reader *reader,
                          enum mqtt_version version, enum mqtt_place place, GError **error);

/* Reads the end of a packet that may leave out its properties, or those and its reason. */
bool mqtt_read_ending(uint8_t *reason, struct mqtt_properties *properties,
                      struct mqtt_reader *reader, enum mqtt_version version, enum mqtt_place place,
                      GError **error);

static inline bool mqtt_has_property(const struct mqtt_properties *properties,
                                     enum mqtt_property property)
{
	return properties->present >> property & 1;
}

static inline uint32_t mqtt_property_or(const struct mqtt_properties *properties,
                                        enum mqtt_property property, uint32_t otherwise)
{
	return mqtt_has_property(properties, property) ? properties->numbers[property] : otherwise;
}

/* These append a property to those of a packet that is being made. */
void mqtt_add_number(GString *properties, enum mqtt_property property, uint32_t number);
void mqtt_add_text(GString *properties, enum mqtt_property property, const char *text);
