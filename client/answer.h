/* Reads what a node sends, in RESP3, without copying it. */
#pragma once

#include "base/span.h"

#include <stdint.h>
#include <sys/types.h>

enum { ANSWER_MAX_PARTS = 4 };

enum answer_type { ANSWER_ERROR = '-', ANSWER_NULL = '_', ANSWER_PUSH = '>' };

struct answer {
	char type;    /* the frame's first byte */
	size_t count; /* of parts: the frame itself, or the first few strings and numbers in it */
	struct span parts[ANSWER_MAX_PARTS];
};

/*
 * Returns the size of the first frame, 0 while it is incomplete, or -1 if it is malformed or too
 * large. The parts of a complete frame are ended with a NUL, in place.
 */
ssize_t answer_parse(struct answer *answer, char *bytes, size_t length);

/* Whether the answer is an error that starts with this text, such as "NOAUTH ". */
static inline bool answer_is_error(const struct answer *answer, const char *start)
{
	return answer->type == ANSWER_ERROR && span_starts_with(answer->parts[0], span_of(start));
}

/* An error's text without its first word, which is a code such as ERR. */
const char *answer_error_text(const struct answer *error);

/* Where a value stands in its item's history. All zeros comes before everything. */
struct stamp {
	uint64_t time;
	uint64_t sequence;
};

/* Takes the stamp off a part that reads "VALUE TIME SEQUENCE", and ends the value with a NUL. */
bool answer_take_stamp(struct span *payload, struct stamp *stamp);
