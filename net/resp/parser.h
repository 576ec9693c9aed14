/* Reads requests in the Redis protocol without copying them, and says what is wrong with one. */
#pragma once

#include "core/value/name.h"

#include <stdint.h>
#include <sys/types.h>

enum { FEW_WORDS = 8 };

/* A command and its arguments, which point into the input. An empty line has none. */
struct resp_request {
	size_t count;
	struct span *words;
	struct span few_words[FEW_WORDS];
};

/* How much of an unfinished request was checked, so that it is not checked again. Starts as 0. */
struct resp_progress {
	uint32_t bytes;
	uint32_t words;
};

/* Each returns the size of what it read, 0 if more must come first, or -1 with the error. */

/* An array of bulk strings, or an inline command. After a size, the caller clears the request. */
ssize_t resp_parse_request(struct resp_request *request, struct resp_progress *progress,
                           struct span input, GError **error);
ssize_t resp_parse_bulk(struct span *contents, struct span input, GError **error);
/* The line comes without its end. */
ssize_t resp_parse_line(struct span *line, struct span input, GError **error);

static inline void resp_request_clear(struct resp_request *request)
{
	if (request->words != request->few_words)
		g_free(request->words);
}

/* Whether the word is this one, in any letter case. Most come in the case that is expected. */
static inline bool resp_word_matches(struct span word, struct span expected)
{
	if (word.length != expected.length)
		return false;
	for (size_t i = 0; i < word.length; i++)
		if (word.bytes[i] != expected.bytes[i])
			return !g_ascii_strncasecmp(word.bytes, expected.bytes, word.length);
	return true;
}

static inline bool resp_word_is(struct span word, const char *expected)
{
	return resp_word_matches(word, span_of(expected));
}
