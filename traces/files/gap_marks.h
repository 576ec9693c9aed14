/* Numbers like -9999, which loggers and weather services write where they have no value. */
#pragma once

#include "formats/number.h"

/* What the values of one column show on one side of zero. Starts as all zeros. */
struct gap_clues {
	struct value farthest; /* from zero */
	size_t line;           /* where that number first stands */
	bool repeats;
	fixed next; /* the size of the farthest other value that is not all nines */
};

void gap_clues_add(struct gap_clues *clues, const struct value *value, size_t line);

/* Whether the farthest number is all nines, and so far beyond the others that it may mark gaps. */
bool gap_clues_raise_doubt(const struct gap_clues *clues);

/* Reads numbers with commas between them, less any "none", as an array of `fixed`; or NULL. */
GArray *gap_marks_parse(const char *text, GError **error);
