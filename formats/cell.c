#include "formats/cell.h"

#include "common/text.h"
#include "formats/number.h"
#include "formats/time/date_clues.h"

/* Like "9:30 in the morning", but not like a MAC address. It is a time, if one that is misspelt. */
static enum cell_kind kind_by_colon(struct span cell)
{
	const char *end = cell.bytes + cell.length, *colon = memchr(cell.bytes, ':', cell.length);

	if (!colon || !g_ascii_isdigit(cell.bytes[0]) || !g_ascii_isdigit(colon[-1]) ||
	    end - colon < 3 || !text_is_digits((struct span){colon + 1, 2}) ||
	    (end - colon > 6 && colon[6] == ':'))
		return CELL_TEXT;
	if (colon - cell.bytes <= 2)
		return CELL_CLOCK;
	return strchr(" T", colon[-2]) || strchr(" T", colon[-3]) ? CELL_DATE : CELL_TEXT;
}

enum cell_kind cell_kind(struct span cell)
{
	struct value value;
	struct number_form form;
	struct timestamp timestamp;
	struct date_clues clues = {0};

	if (number_examine(&value, &form, cell, DECIMAL_UNKNOWN, NULL))
		return value_is_number(&value) ? CELL_NUMBER : CELL_BLANK;
	if (timestamp_read(&timestamp, cell, &(struct timestamp_style){0}, NULL))
		return timestamp.has_date ? CELL_DATE : CELL_CLOCK;
	return date_clues_add(&clues, cell) ? CELL_DATE : kind_by_colon(cell);
}
