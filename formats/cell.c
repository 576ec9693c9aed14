#include "formats/cell.h"

#include "common/text.h"
#include "formats/number.h"
#include "formats/time/calendar.h"

/* A cell like "9:30 in the morning" or "09 - 10" is meant as a time, and is no label. */
static enum cell_kind kind_by_shape(struct span cell)
{
	if (!g_ascii_isdigit(cell.bytes[0]) ||
	    !(memchr(cell.bytes, ':', cell.length) || memmem(cell.bytes, cell.length, " - ", 3)))
		return CELL_TEXT;
	g_autofree char *text = text_copy(cell);

	if (!g_regex_match_simple("^[01]\\d - [0-2]\\d$|^2[0-3] - (2[1-4]|00)$|^([\\d./-]+[ "
	                          "T])?\\d\\d?(:\\d\\d){1,2}[^:;,|\\t]*$",
	                          text, G_REGEX_RAW, 0))
		return CELL_TEXT;
	return strcspn(text, ": ") <= 2 ? CELL_CLOCK : CELL_DATE;
}

enum cell_kind cell_kind(struct span cell)
{
	struct value value;
	struct number_form form;
	struct calendar_time time;

	if (number_examine(&value, &form, cell, DECIMAL_UNKNOWN, NULL))
		return value_is_number(&value) ? CELL_NUMBER : CELL_BLANK;
	if (calendar_read(&time, cell, &(struct timestamp_style){0}) || time.is_unordered)
		return time.timestamp.has_date ? CELL_DATE : CELL_CLOCK;
	return kind_by_shape(cell);
}
