/* Small helpers for text that people and other programs write. */
#pragma once

#include "base/span.h"

#include <glib.h>
#include <stdio.h>

static inline struct span text_trim(struct span text)
{
	const char *start = text.bytes;
	const char *end = start + text.length;

	while (start < end && g_ascii_isspace(*start))
		start++;
	while (start < end && g_ascii_isspace(end[-1]))
		end--;
	return span_between(start, end);
}

static inline char *text_copy(struct span text)
{
	return g_strndup(text.bytes, text.length);
}

bool text_is_digits(struct span text);

/* Leaves out a byte order mark. */
struct span text_without_bom(struct span text);

/* Also leaves out spaces at either end, and the NULs that firmware in C often sends after text. */
struct span text_without_padding(struct span text);

/* Goes to the start of a file's text, which is after its byte order mark. */
void text_rewind(FILE *file);

/* `words` is like "on|off". Returns which of them the text is, from 1, in any letter case; or 0. */
unsigned text_one_of(struct span text, const char *words);
