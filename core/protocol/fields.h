/* The fields of each kind of message, as a table by which messages are copied and encoded. */
#pragma once

#include "core/protocol/message.h"

enum field_type {
	FIELD_END,
	FIELD_FLAG,       /* bool */
	FIELD_NUMBER,     /* uint64_t */
	FIELD_DURATION,   /* nanos, not negative */
	FIELD_RADIUS,     /* fixed, not negative */
	FIELD_DIFFERENCE, /* fixed, of either sign */
	FIELD_FLOAT,      /* float, finite and not negative */
	/* Both are a struct span. A message has at most one of each. */
	FIELD_NAME,
	FIELD_TEXT,
	/* A struct span that is sent whole, so that its size reveals no earlier secret. */
	FIELD_BYTES,
};

struct field {
	uint8_t type;
	uint8_t offset; /* in struct message */
};

enum { MOST_FIELDS = 15 };

/* Ends with FIELD_END. Of an update only the name is listed, as it has its own encoding. */
const struct field *message_fields(enum message_kind kind);

static inline void *field_in(const struct message *message, const struct field *field)
{
	return (char *)message + field->offset;
}

static inline bool field_is_span(const struct field *field)
{
	return field->type >= FIELD_NAME;
}
