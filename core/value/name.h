/* Names of items. */
#pragma once

#include "common/error.h"

enum { NAME_MAX_LENGTH = 255, EXPRESSION_MAX_LENGTH = 16384 };

static inline bool name_is_expression(struct span name)
{
	return name.length > 0 && name.bytes[0] == '=';
}

/* The name must be in its canonical spelling. */
static inline bool name_is_tuple(struct span name)
{
	return span_starts_with(name, span_of("=["));
}

/* Where the user has no separate way to say so, a * or a ? makes a pattern. */
static inline bool name_looks_like_pattern(struct span name)
{
	return !name_is_expression(name) &&
	       (memchr(name.bytes, '*', name.length) || memchr(name.bytes, '?', name.length));
}

/* Checks that the name is UTF-8 with no control character, and neither empty nor too long. */
bool name_check(struct span name, GError **error);
