/* What the first cells of a column suggest about whether it holds times, and of what kind. */
#pragma once

#include "formats/sheet.h"

struct time_clues {
	bool is_epoch;
	bool is_compact_date; /* 20210304 */
	bool is_excel_date;
	bool has_clock;
	bool is_ordered; /* they mostly rise, or mostly fall */
	size_t digits;   /* of the longest, if most are just digits */
};

struct time_clues time_clues_of(const struct column *column);
