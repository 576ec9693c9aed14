/* The tests' own reading and writing of MQTT. Reading aborts at anything malformed. */
#pragma once

#include "base/span.h"

#include <glib.h>
#include <stdint.h>

static inline void encode_short(GString *out, size_t number)
{
	g_string_append_c(g_string_append_c(out, number >> 8), number);
}

static inline void encode_text(GString *out, struct span text)
{
	size_t length = MIN(text.length, UINT16_MAX);

	encode_short(out, length);
	g_string_append_len(out, text.bytes, (gssize)length);
}

static inline void encode_packet(GString *out, int first, const GString *body)
{
	size_t length = body->len;

	g_string_append_c(out, first);
	do
		g_string_append_c(out, length % 128 + (length >= 128 ? 128 : 0));
	while (length /= 128);
	g_string_append_len(out, body->str, (gssize)body->len);
}

static inline struct span decode_bytes(struct span *rest, size_t length)
{
	struct span bytes = {rest->bytes, length};

	g_assert(length <= rest->length);
	*rest = span_after(*rest, length);
	return bytes;
}

static inline size_t decode_byte(struct span *rest)
{
	return (uint8_t)*decode_bytes(rest, 1).bytes;
}

static inline size_t decode_varint(struct span *rest)
{
	size_t byte = decode_byte(rest);

	return byte < 128 ? byte : byte - 128 + 128 * decode_varint(rest);
}

static inline struct span decode_properties(struct span *rest)
{
	return decode_bytes(rest, decode_varint(rest));
}

struct decoded_message {
	struct span topic;
	struct span payload;
	size_t subscription_id;
};

static inline struct decoded_message decode_message(struct span body, bool has_properties)
{
	size_t high = decode_byte(&body);
	struct span topic = decode_bytes(&body, high << 8 | decode_byte(&body));
	struct span properties = has_properties ? decode_properties(&body) : span_of("");
	size_t id = properties.length && decode_byte(&properties) == 0x0b
	                    ? decode_varint(&properties)
	                    : 0;

	g_assert(properties.length == 0 && g_utf8_validate_len(topic.bytes, topic.length, NULL));
	g_assert(!memchr(topic.bytes, '+', topic.length) &&
	         !memchr(topic.bytes, '#', topic.length));
	return (struct decoded_message){topic, body, id};
}
