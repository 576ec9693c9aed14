/* A value as the source took it. */
#pragma once

#include "base/nanos.h"
#include "core/value/value.h"

enum {
	SEQUENCE_NONE,   /* nothing is known of the item in this epoch */
	SEQUENCE_ABSENT, /* the first of an epoch, at which no item has a value */
};

struct reading {
	struct value value;
	uint64_t sequence; /* rises with each change, within one epoch of the source */
	nanos time;        /* since 1970 */
};

/* Is called for each item of a node in turn. */
typedef void item_visitor(void *context, struct span name, const struct reading *reading,
                          bool is_vouched);
