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

bool topic_has_wildcard(struct span topic)
{
	return memchr(topic.bytes, '+', topic.length) || memchr(topic.bytes, '#', topic.length);
}

bool topic_filter_is_valid(struct span filter)
{
	if (filter.length == 0)
		return false;
	while (filter.bytes) {
		struct span level = take_level(&filter);

		if (topic_has_wildcard(level) &&
		    (level.length > 1 || (*level.bytes == '#' && filter.bytes)))
			return false;
	}
	return true;
}

bool topic_filter_matches(struct span filter, struct span topic)
{
	return (!span_starts_with(topic, span_of("$")) || span_starts_with(filter, span_of("$"))) &&
	       covers(filter, topic);
}

void topic_filter_append_pattern(GString *pattern, struct span filter)
{
	for (size_t i = 0; i < filter.length; i++) {
		char byte = filter.bytes[i];

		/* The filter a/# matches a itself. */
		if (span_equals(span_after(filter, i), span_of("/#")))
			continue;
		if (strchr("*?[\\", byte))
			g_string_append_c(pattern, '\\');
		g_string_append_c(pattern, byte == '+' || byte == '#' ? '*' : byte);
	}
}
