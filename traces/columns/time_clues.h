/* What the first cells of a column look like, if they are taken as times. */
#pragma once

#include "formats/sheet.h"

struct looks {
	bool is_epoch;
	bool is_compact_date; /* 20210304 */
	bool is_excel_date;
	bool has_clock;
	bool is_ordered; /* they mostly rise, or mostly fall */
	size_t digits;   /* of the longest, if most are just digits */
};

struct looks looks_of(const struct column *column);
