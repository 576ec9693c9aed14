/* The values in a message that a device has published to a topic. */
#pragma once

#include "base/nanos.h"
#include "base/span.h"
#include "core/value/value.h"

/* Each list ends with NULL, and may be NULL itself. All zeros takes every number. */
struct payload_rules {
	const char *const *fields; /* the paths to take from JSON */
	const char *const *keys;   /* the paths whose texts tell a topic's records apart */
	const char *const *words;  /* "WORD=NUMBER" */
	const char *time;          /* the path to a record's own time; may be NULL */
	GTimeZone *zone;           /* of a time that names none; NULL for UTC */
};

bool payload_check_word(const char *word, GError **error);

/* Whether a payload that is just a decimal is always that number, and its topic's. */
bool payload_rules_keep_decimals(const struct payload_rules *rules);

/* What stands at one name. A message says nothing of the names that it leaves out. */
enum payload_kind {
	PAYLOAD_NUMBER,
	PAYLOAD_GAP,       /* null, or other text where a number belongs */
	PAYLOAD_TEXT,      /* anything else that is no number, where none need be */
	PAYLOAD_CONTAINER, /* an object or an array, whose parts follow */
};

struct payload_part {
	struct span item;
	enum payload_kind kind;
	struct span text;          /* as it was written; empty unless it is a plain value */
	const struct value *value; /* NaN unless the kind is PAYLOAD_NUMBER */
	const char *fault;         /* why it is NaN, or NULL */
	nanos time;                /* its own, or 0 */
	bool is_whole;             /* it voids what earlier messages put below its name */
};

/* Nothing outlasts the call. */
typedef void payload_visitor(void *context, const struct payload_part *part);

/*
 * A number is a decimal, which may have a comma for its point, or a word such as ON. A plain
 * payload's item is the topic. In JSON it is TOPIC.KEY.PATH, where the key is left out if the
 * record has none, and the path if the rules have just one field.
 */
void payload_read(struct span topic, struct span payload, const struct payload_rules *rules,
                  payload_visitor *visit, void *context);
