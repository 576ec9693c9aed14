#include "formats/topic_filter.h"

/* Takes the first level off `rest`, whose bytes are NULL once there is no other. */
static struct span take_level(struct span *rest)
{
	const char *slash = memchr(rest->bytes, '/', rest->length);
	struct span level = slash ? span_between(rest->bytes, slash) : *rest;

	*rest = slash ? span_after(*rest, level.length + 1) : (struct span){0};
	return level;
}

static bool covers(struct span filter, struct span topic)
{
	while (filter.bytes) {
		struct span wanted = take_level(&filter);

		if (span_equals(wanted, span_of("#")))
			return true;
		if (!topic.bytes)
			return false;
		struct span level = take_level(&topic);

		if (span_equals(wanted, span_of("+")) ? span_equals(level, span_of("#"))
		                                      : !span_equals(wanted, level))
			return false;
	}
	return !topic.bytes;
}

bool topic_filters_cover(const char *const *filters, struct span topic)
{
	while (*filters && !covers(span_of(*filters), topic))
		filters++;
	return *filters;
}
