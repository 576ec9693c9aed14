/* The elements of MQTT's packets, in 3.1.1 and 5. Section numbers are those of MQTT 5. */
#pragma once

#include "base/short_span.h"
#include "common/error.h"

enum mqtt_version { MQTT_3_1_1 = 4, MQTT_5 = 5 };

/* A packet's first byte: its type, and the flags that the type must have (2.1.2). */
enum mqtt_type {
	MQTT_CONNECT = 0x10,
	MQTT_CONNACK = 0x20,
	MQTT_PUBLISH = 0x30, /* whose flags vary */
	MQTT_PUBACK = 0x40,
	MQTT_PUBREC = 0x50,
	MQTT_PUBREL = 0x62,
	MQTT_PUBCOMP = 0x70,
	MQTT_SUBSCRIBE = 0x82,
	MQTT_SUBACK = 0x90,
	MQTT_UNSUBSCRIBE = 0xa2,
	MQTT_UNSUBACK = 0xb0,
	MQTT_PINGREQ = 0xc0,
	MQTT_PINGRESP = 0xd0,
	MQTT_DISCONNECT = 0xe0,
};

enum { MQTT_TYPE_MASK = 0xf0, MQTT_RETAIN = 0x01, MQTT_QOS_MASK = 0x06, MQTT_DUPLICATE = 0x08 };

/* Checks the first byte of any packet but a PUBLISH. */
static inline bool mqtt_has_valid_flags(unsigned first)
{
	unsigned flagged = (first & MQTT_TYPE_MASK) | 0x02;
	bool needs_flag =
		flagged == MQTT_PUBREL || flagged == MQTT_SUBSCRIBE || flagged == MQTT_UNSUBSCRIBE;

	return first != 0 && first == (needs_flag ? flagged : first & MQTT_TYPE_MASK);
}

/* 2.4 */
enum mqtt_reason {
	MQTT_SUCCESS = 0x00,
	MQTT_NO_SUCH_SUBSCRIPTION = 0x11,
	MQTT_FAILURE = 0x80,
	MQTT_MALFORMED = 0x81,
	MQTT_PROTOCOL_ERROR = 0x82,
	MQTT_REFUSED_HERE = 0x83,
	MQTT_BAD_VERSION = 0x84,
	MQTT_BAD_CLIENT_ID = 0x85,
	MQTT_BAD_PASSWORD = 0x86,
	MQTT_NOT_AUTHORIZED = 0x87,
	MQTT_BUSY = 0x89,
	MQTT_SHUTTING_DOWN = 0x8b,
	MQTT_BAD_AUTHENTICATION_METHOD = 0x8c,
	MQTT_KEEP_ALIVE_TIMEOUT = 0x8d,
	MQTT_TAKEN_OVER = 0x8e,
	MQTT_BAD_FILTER = 0x8f,
	MQTT_BAD_TOPIC = 0x90,
	MQTT_NO_SUCH_PACKET_ID = 0x92,
	MQTT_BAD_TOPIC_ALIAS = 0x94,
	MQTT_TOO_LARGE = 0x95,
	MQTT_OVER_QUOTA = 0x97,
	MQTT_NO_SHARED_SUBSCRIPTIONS = 0x9e,
};

/* The code of an error in this domain is its reason. */
#define MQTT_ERROR g_quark_from_static_string("nearcast-mqtt")

/* As error_set(). */
bool mqtt_fail(GError **error, enum mqtt_reason reason, const char *format, ...)
	G_GNUC_PRINTF(3, 4);

enum { MQTT_LONGEST_VARINT = 4, MQTT_LONGEST_HEADER = 1 + MQTT_LONGEST_VARINT };

/* Reads a packet's body. After the first fault, every read gives zero or nothing. */
struct mqtt_reader {
	struct span rest;
	const char *fault;
};

void mqtt_reader_fail(struct mqtt_reader *reader, const char *fault);
/* Fails, as MQTT_MALFORMED, if there has been a fault. */
bool mqtt_reader_check(const struct mqtt_reader *reader, GError **error);
/* The same, and also if anything is left to read. */
bool mqtt_reader_finish(struct mqtt_reader *reader, GError **error);

struct span mqtt_read_bytes(struct mqtt_reader *reader, size_t length);
/* A number of 1, 2 or 4 bytes. */
uint32_t mqtt_read_number(struct mqtt_reader *reader, size_t size);
uint32_t mqtt_read_varint(struct mqtt_reader *reader);
uint16_t mqtt_read_packet_id(struct mqtt_reader *reader);
/* These two have their length before them. */
struct span mqtt_read_binary(struct mqtt_reader *reader);
struct span mqtt_read_text(struct mqtt_reader *reader);

struct mqtt_packet {
	uint8_t first;
	size_t size;             /* of the whole, with its header */
	struct mqtt_reader body; /* as much of it as has come */
};

/* Returns false if the header is incomplete. A malformed header is a fault of the body. */
bool mqtt_packet_open(struct mqtt_packet *packet, struct span input);

/* A PUBLISH or a will. */
struct mqtt_message {
	struct span topic;
	struct span payload;
	uint16_t packet_id;
	uint8_t qos;
	bool is_retained;
};

/* Each of these returns the end of what it has put. */

static inline char *mqtt_put_short(char *out, size_t number)
{
	out[0] = (char)(number >> 8);
	out[1] = (char)number;
	return out + 2;
}

static inline char *mqtt_put_varint(char *out, size_t number)
{
	for (; number > 0x7f; number >>= 7)
		*out++ = (char)(number | 0x80);
	*out = (char)number;
	return out + 1;
}

/* `length` is that of the body. */
static inline char *mqtt_put_header(char *out, unsigned first, size_t length)
{
	*out = (char)first;
	return mqtt_put_varint(out + 1, length);
}
