/*
 * Follows the items that a stream of messages feeds. It remembers them, so that one message can
 * void what another gave, and a late one can be left out.
 */
#pragma once

#include "formats/availability.h"

struct topics;

struct topic_message {
	struct span topic;
	struct span payload;
	bool is_retained;
	bool is_only_availability; /* it may void items, but makes none of its own */
};

struct topic_value {
	struct span item;
	const struct value *value;
	const char *fault; /* why it is NaN; may be NULL */
	nanos time;        /* its own, or 0 */
	bool is_new;       /* no earlier message gave this item */
};

/* Nothing outlasts the call. */
typedef void topic_visitor(void *context, const struct topic_value *value);

/* Borrows the rules. */
struct topics *topics_new(const struct payload_rules *payloads,
                          const struct availability_rules *availability, topic_visitor *visit,
                          void *context);
void topics_free(struct topics *topics);

/* `now` is the time since 1970. A value whose own time is far ahead of it is NaN. */
void topics_take(struct topics *topics, const struct topic_message *message, nanos now);

/* Makes each item of the topic NaN. */
void topics_void(struct topics *topics, struct span topic, const char *cause);
