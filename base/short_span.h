/*
 * Copies and compares spans that are mostly short, as names and values are. Calling the C library
 * would cost more than the work. From 4 to 16 bytes, two words that may overlap cover them all.
 */
#pragma once

#include "base/span.h"

#include <stdint.h>

static inline void copy_ends(char *out, struct span text, size_t word)
{
	memcpy(out, text.bytes, word);
	memcpy(out + text.length - word, text.bytes + text.length - word, word);
}

/* Returns the end of the copy. */
static inline char *short_span_put(char *out, struct span text)
{
	if (text.length < sizeof(uint32_t) || text.length > 2 * sizeof(uint64_t))
		memcpy(out, text.bytes, text.length);
	else if (text.length < sizeof(uint64_t))
		copy_ends(out, text, sizeof(uint32_t));
	else
		copy_ends(out, text, sizeof(uint64_t));
	return out + text.length;
}

static inline bool ends_equal(struct span a, struct span b, size_t word)
{
	return !memcmp(a.bytes, b.bytes, word) &&
	       !memcmp(a.bytes + a.length - word, b.bytes + a.length - word, word);
}

static inline bool short_span_equals(struct span a, struct span b)
{
	if (a.length != b.length || a.length < sizeof(uint32_t) || a.length > 2 * sizeof(uint64_t))
		return span_equals(a, b);
	return a.length < sizeof(uint64_t) ? ends_equal(a, b, sizeof(uint32_t))
	                                   : ends_equal(a, b, sizeof(uint64_t));
}
