/* Works out whether the day, the month or the year comes first in the dates of a column. */
#pragma once

#include "formats/time/timestamp.h"

/* Starts as all zeros. */
struct date_clues {
	unsigned ruled_out; /* a bit for each enum date_order */
	bool order_matters;
	bool has_dots;
	int64_t fields[3];
	uint64_t changes[3];
};

/* Returns whether the text is a date like 03/04/2021, which does not show its order. */
bool date_clues_add(struct date_clues *clues, struct span text);
bool date_clues_are_final(const struct date_clues *clues);
/* DATES_AMBIGUOUS if the dates can be read in more than one way. */
enum date_order date_clues_order(const struct date_clues *clues);
