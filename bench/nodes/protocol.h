/* As much of each broker's protocol as a load generator needs. */
#pragma once

#include "core/value/name.h"

#include <stdint.h>

enum frame_kind { FRAME_OTHER, FRAME_ACKNOWLEDGEMENT, FRAME_MESSAGE, FRAME_ERROR };

struct frame {
	enum frame_kind kind;
	const char *channel; /* of a message; its number ends by the start of the payload */
	struct span payload; /* of a message or an error */
};

struct protocol {
	void (*greet)(GString *out);
	/* Returns whether the server owes one more acknowledgement. */
	bool (*subscribe)(GString *out, const char *channel);
	void (*publish)(GString *out, struct span item, struct span value);
	/* Returns the frame's end, or NULL if it is incomplete. A NUL follows `end`. */
	const char *(*read)(const char *start, const char *end, struct frame *frame);
};

extern const struct protocol resp_protocol, nats_protocol, mqtt_protocol, stream_protocol,
	http_protocol, websocket_protocol;

/* strtoul() and printf() would make the generator slower than the servers that it measures. */
static inline size_t digits_read(const char **cursor, const char *end)
{
	size_t number = 0;

	while (*cursor < end && g_ascii_isdigit(**cursor))
		number = number * 10 + (size_t)(*(*cursor)++ - '0');
	return number;
}

static inline void digits_append(GString *out, size_t number, unsigned least)
{
	char reversed[20];
	unsigned length = 0;

	for (; number > 0 || length < least; number /= 10)
		reversed[length++] = (char)('0' + number % 10);
	while (length > 0)
		g_string_append_c(out, reversed[--length]);
}

/* Appends its length, the bytes, and a line's end after each, as RESP and NATS both do. */
static inline void counted_append(GString *out, struct span text)
{
	digits_append(out, text.length, 1);
	g_string_append_len(out, "\r\n", 2);
	g_string_append_len(out, text.bytes, (gssize)text.length);
	g_string_append_len(out, "\r\n", 2);
}
