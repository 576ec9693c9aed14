/* Borrowed bytes, which need not end in a NUL. */
#pragma once

#include <stdbool.h>
#include <string.h>

struct span {
	const char *bytes;
	size_t length;
};

static inline struct span span_of(const char *text)
{
	return (struct span){text, strlen(text)};
}

static inline struct span span_between(const char *start, const char *end)
{
	return (struct span){start, (size_t)(end - start)};
}

/* What is left after the first `size` bytes. */
static inline struct span span_after(struct span span, size_t size)
{
	return (struct span){span.bytes + size, span.length - size};
}

static inline bool span_equals(struct span a, struct span b)
{
	return a.length == b.length && !memcmp(a.bytes, b.bytes, a.length);
}

static inline bool span_starts_with(struct span span, struct span start)
{
	return span.length >= start.length && !memcmp(span.bytes, start.bytes, start.length);
}
