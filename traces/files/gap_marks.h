/* Numbers like -9999, which loggers and weather services write where they have no value. */
#pragma once

#include "formats/number.h"

/* What the values of one column show on one side of zero. Starts as all zeros. */
struct gap_clues {
	fixed largest;      /* in size, of the values that are not all nines */
	struct value nines; /* the largest in size of those that are */
	size_t line;        /* where that number first stands */
	bool nines_repeat;
};

void gap_clues_add(struct gap_clues *clues, const struct value *value, size_t line);

/* Whether the number of nines lies so far beyond all the others that it may mark gaps. */
bool gap_clues_raise_doubt(const struct gap_clues *clues);

/* Reads numbers with commas between them, or "none", into an array of `fixed`. NULL if it cannot.
 */
GArray *gap_marks_parse(const char *text, GError **error);
