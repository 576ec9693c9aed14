/* Reads what a node sends, in RESP3, where it lies. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum { ANSWER_MAX_PARTS = 4 };

enum answer_type { ANSWER_ERROR = '-', ANSWER_NULL = '_', ANSWER_PUSH = '>' };

struct answer_part {
	char *text;
	size_t length;
};

struct answer {
	char type;    /* the frame's first byte */
	size_t count; /* of parts: the frame itself, or the first few strings and numbers in it */
	struct answer_part parts[ANSWER_MAX_PARTS];
};

/*
 * Returns the size of the first frame, 0 while it is incomplete, or -1 if it is malformed or too
 * large. The parts of a complete frame are ended with a NUL, in place.
 */
ssize_t answer_parse(struct answer *answer, char *bytes, size_t length);

/* Where a value stands in its item's history. All zeros comes before everything. */
struct stamp {
	uint64_t time;
	uint64_t sequence;
};

/* Takes the stamp off a part that reads "VALUE TIME SEQUENCE", and leaves the value. */
bool answer_take_stamp(struct answer_part *payload, struct stamp *stamp);
