#include "formats/cell.h"

#include "common/text.h"
#include "formats/number.h"
#include "formats/time/calendar.h"

#define SPAN_OF_HOURS "[01]\\d - [0-2]\\d|2[0-3] - (2[1-4]|00)"
#define CLOCK "\\d\\d?(:\\d\\d){1,2}[^:;,|\\t]*"
/* Chinese, Japanese and Korean put their word for "PM" in front. */
#define MERIDIEM "([AP]M|[\\x80-\\xff]{6}) ?"

static bool matches(const char *pattern, const char *text)
{
	return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

/* A cell like "9:30 in the morning", "09 - 10" or "110/03/04" is meant as a time, not a label. */
static enum cell_kind kind_by_shape(struct span cell)
{
	if (!g_ascii_isdigit(cell.bytes[0]) && !g_ascii_isdigit(cell.bytes[cell.length - 1]))
		return CELL_TEXT;
	g_autofree char *text = text_copy(cell);

	if (!strpbrk(text, ":/") && !strstr(text, " - "))
		return CELL_TEXT;
	if (matches("^(" SPAN_OF_HOURS "|(" MERIDIEM ")?" CLOCK ")$", text))
		return CELL_CLOCK;
	return matches("^(\\d+/\\d\\d/\\d\\d|\\d[\\d./-]*[ T](" MERIDIEM ")?" CLOCK ")$", text)
	               ? CELL_DATE
	               : CELL_TEXT;
}

/* "11 AM" would otherwise be a number with a unit. */
static bool is_hour_of_twelve(struct span cell)
{
	size_t digits = 0;

	while (digits < cell.length && digits < 2 && g_ascii_isdigit(cell.bytes[digits]))
		digits++;
	return digits > 0 && cell.length <= strlen("11 AM") &&
	       text_one_of(text_trim(span_between(cell.bytes + digits, cell.bytes + cell.length)),
	                   "am|pm");
}

enum cell_kind cell_kind(struct span cell)
{
	struct value value;
	struct number_form form;
	struct calendar_time time;

	if (is_hour_of_twelve(cell))
		return CELL_CLOCK;
	/* "2021 JAN" would also be a number with a unit. */
	if (number_examine(&value, &form, cell, DECIMAL_UNKNOWN, NULL) &&
	    !(form.unit.length && calendar_read(&time, cell, &(struct timestamp_style){0}) &&
	      time.timestamp.months == 1))
		return value_is_number(&value) ? CELL_NUMBER : CELL_BLANK;
	if (calendar_read(&time, cell, &(struct timestamp_style){0}) || time.is_unordered)
		return time.timestamp.has_date ? CELL_DATE : CELL_CLOCK;
	return kind_by_shape(cell);
}
