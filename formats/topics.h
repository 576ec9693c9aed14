/*
 * Follows the items that a stream of messages feeds. It remembers them, so that one message can
 * void what another gave, and a late one can be left out.
 */
#pragma once

#include "core/value/scope.h"
#include "formats/availability.h"

struct topics;

struct topic_message {
	struct span topic;
	struct span payload;
	bool is_retained;
	bool is_only_availability; /* it may void items, but makes none of its own */
	struct scope *scope;       /* what its sender may publish; NULL for anything */
};

struct topic_value {
	struct span item;
	const struct value *value;
	const char *fault; /* why it is NaN; may be NULL */
	nanos time;        /* its own, or 0 */
	bool is_new;       /* no earlier message gave this item */
	bool is_repeat;    /* this message has given it a number already */
};

/* Nothing outlasts the call. */
typedef void topic_visitor(void *context, const struct topic_value *value);

/* Borrows the rules. */
struct topics *topics_new(const struct payload_rules *payloads,
                          const struct availability_rules *availability, topic_visitor *visit,
                          void *context);
void topics_free(struct topics *topics);

enum topic_change { TOPIC_ADDS, TOPIC_SETS, TOPIC_VOIDS };

/* For messages from several senders, about items that others may publish or delete. */
struct topics_guard {
	/* Whether the present message may do that. If not, the item is left as it was. */
	bool (*allows)(void *context, struct span item, enum topic_change change);
	/* Such an item is not voided, and in time it is forgotten. */
	bool (*is_deleted)(void *context, struct span item);
	/*
	 * The message also voids any items that are not known here: the named one and those of its
	 * JSON and, if the name is a device's, all below it. May be NULL.
	 */
	void (*void_unknown)(void *context, struct span name, bool is_device);
};

void topics_set_guard(struct topics *topics, const struct topics_guard *guard);

/*
 * Whether a live message that is just a decimal would set the topic's own item, and have no other
 * effect. Under rules that keep decimals, such a message need not be taken at all.
 */
bool topics_is_steady(const struct topics *topics, struct span topic);

/* `now` is the time since 1970. A value whose own time is far ahead of it is NaN. */
void topics_take(struct topics *topics, const struct topic_message *message, nanos now);

/* Makes each item of the topic NaN. */
void topics_void(struct topics *topics, struct span topic, const char *cause);
