/* Finds how the time is written: its unit, the order of its date, and its zone. */
#include "common/text.h"
#include "formats/headers.h"
#include "formats/time/calendar.h"
#include "formats/time/date_clues.h"
#include "formats/time/zone.h"
#include "traces/columns/plan.h"

enum { MONTHS = 12, WEEKS = 53, SMALLEST_EPOCH = 100000000 };

/* Whether every number could also be a date, like 1960, 1960.25, 196003 or 1893010124. */
static bool may_be_dates(const struct column *column)
{
	struct timestamp time;

	for (guint i = 0; i < column->sample->len; i++) {
		const char *cell = column->sample->pdata[i];
		struct span whole = {cell, strcspn(cell, ".,")};

		if (cell_kind(span_of(cell)) == CELL_NUMBER &&
		    !timestamp_read(&time, whole, &(struct timestamp_style){.unit = UNIT_DATE},
		                    NULL))
			return false;
	}
	return true;
}

static bool find_unit(struct plan *plan, const struct column *column, GError **error)
{
	if (column->form != FORM_EPOCH && header_time_unit(column->header))
		plan->style.unit = header_time_unit(column->header);
	else if (column_has_date_in_digits(column, plan->style.dates))
		plan->style.unit = UNIT_DATE;
	else if (column->form == FORM_SERIAL)
		plan->style.unit = UNIT_EXCEL;
	else if (may_be_dates(column) ||
	         (header_find_word(column->header, "date|year|month|week|day|doy").bytes &&
	          g_ascii_isdigit(*column->first) &&
	          g_ascii_strtod(column->first, NULL) < SMALLEST_EPOCH))
		return error_set(
			error,
			"%s: the times in %s are numbers like %s; pass --time-unit with s, d, "
			"year, date or another unit, or --dates if they are like 140321, or "
			"--time with other columns",
			plan->sheet->name, column_label(column).text, quote(column->first).text);
	return true;
}

/* The largest whole number in a column of numbers. */
static guint64 find_largest(const struct sheet *sheet, size_t place)
{
	guint64 largest = 0;
	struct table_row row;

	for (table_rewind(sheet->table); sheet_next(sheet, &row, NULL);)
		if (table_cell(&row, place).length > 0 && text_is_digits(row.cells[place]))
			largest = MAX(largest, g_ascii_strtoull(row.cells[place].bytes, NULL, 10));
	return largest;
}

/* Tells what follows a column of years. A month is at most 12, and the day after it is never 0. */
static enum date_order find_order_of_parts(const struct plan *plan, const struct column *next)
{
	if (next->kind != CELL_NUMBER)
		return DATES_YMD;
	if (header_is_part(next->header, PART_MONTH))
		return header_is(next->header, "quarter|qtr") ? DATES_YQ : DATES_YMD;
	bool counts_days =
		header_is_part(next->header, PART_DAY_OF_YEAR) ||
		header_is_part(next->header, PART_DAY) ||
		find_largest(plan->sheet, next->place) > (next->is_named ? WEEKS : MONTHS) ||
		(plan->time->len > 2 && !strcmp(column_at(plan->time, 2)->first, "0"));

	return counts_days ? DATES_YD : DATES_YMD;
}

/* Reads as far into the file as it takes to tell whether the day or the month comes first. */
static enum date_order find_date_order(const struct plan *plan, const struct column *date)
{
	g_autoptr(GString) buffer = g_string_new(NULL);
	struct date_clues clues = {0};
	struct table_row row;
	size_t rows_left = date->sample->len;
	bool is_unordered = false;

	if (plan->time->len > 1 && date->kind == CELL_NUMBER &&
	    (header_is_part(date->header, PART_YEAR) || strlen(date->first) == strlen("2021")))
		return find_order_of_parts(plan, column_at(plan->time, 1));
	table_rewind(plan->sheet->table);
	while (!date_clues_are_final(&clues) && (is_unordered || rows_left-- > 0) &&
	       sheet_next(plan->sheet, &row, NULL))
		is_unordered |= date_clues_add(&clues, plan_join(plan->time, &row, ' ', buffer));
	return is_unordered ? date_clues_order(&clues) : DATES_UNKNOWN;
}

static bool is_zone(const char *text)
{
	g_autoptr(GTimeZone) zone = text ? zone_new(span_of(text)) : NULL;

	return zone;
}

/* A column that can be read wins over one that cannot. A "zone" may also be part of a building. */
static void find_zone_column(struct plan *plan)
{
	for (struct column *column = plan->sheet->columns; column->header; column++) {
		bool is_named = header_is_zone(column->header) && column->kind != CELL_BLANK;
		bool may_be_named =
			header_is(column->header, "zone") ||
			(header_is(column->header, "offset") && column->kind != CELL_NUMBER);
		bool is_read = (is_named || may_be_named) && is_zone(column->first);

		if (is_named || is_read) {
			plan->zone_column = column;
			column->is_taken = true;
		}
		if (is_read)
			return;
	}
}

/* The minutes from the start to the end of a cell like "09:00-10:00"; -1 for any other cell. */
static int span_minutes(const char *cell)
{
	struct calendar_time start, end;
	const struct timestamp_style style = {0};

	if (strlen(cell) != strlen("09:00-10:00") || cell[5] != '-' ||
	    !calendar_read(&start, (struct span){cell, 5}, &style) ||
	    !calendar_read(&end, span_of(cell + 6), &style))
		return -1;
	return (int)((end.clock - start.clock + DAY) % DAY / MINUTE);
}

/* "09:00-05:00" may be a time and its offset, unless the cells show spans of one length. */
static bool may_have_offsets(const struct column *column)
{
	const int length = span_minutes(column->first);

	if (length < 0 || column->is_constant)
		return length > HOUR / MINUTE;
	for (guint i = 0; i < column->sample->len; i++) {
		int other = span_minutes(column->sample->pdata[i]);

		if (other >= 0 && other != length && MAX(other, length) > 2 * HOUR / MINUTE)
			return true;
	}
	return false;
}

/* Whatever else suggests that the times are not in UTC. The caller frees it; it may be NULL. */
static char *find_zone_hint(const struct plan *plan)
{
	const char *title = plan->sheet->title->str;
	const struct column *last = column_at(plan->time, plan->time->len - 1);
	char *in_title;

	if (may_have_offsets(last))
		return g_strdup(last->first);
	for (guint i = 0; i < plan->time->len; i++)
		if (header_find_word(column_at(plan->time, i)->header, "local|locale|lokal").bytes)
			return g_strdup(column_at(plan->time, i)->header);
	for (const struct column *column = plan->sheet->columns; column->header; column++)
		if (plan_has_spare(plan, column) && column->form == FORM_WRITTEN &&
		    column->has_zone)
			return g_strconcat(column->header, *column->header ? ": " : "",
			                   column->first, NULL);
	in_title = zone_find(title, true);
	return in_title || !header_is_zone(title) ? in_title : g_strdup("time zone");
}

static void find_zone(struct plan *plan)
{
	for (guint i = 0; !plan->zone_name && i < plan->time->len; i++)
		plan->zone_name = zone_find(column_at(plan->time, i)->header, false);
	if (is_zone(plan->zone_name))
		return;
	find_zone_column(plan);
	if (plan->zone_name || plan->zone_column)
		return;
	plan->zone_name = find_zone_hint(plan);
	plan->doubts_zone = plan->zone_name && !text_one_of(span_of(plan->zone_name), "utc|gmt");
}

bool plan_style(struct plan *plan, GError **error)
{
	const struct column *last = column_at(plan->time, plan->time->len - 1);

	plan->style =
		(struct timestamp_style){plan->settings.dates, .unit = plan->settings.time_unit,
	                                 .has_zone = plan->settings.zone};
	plan->zone_name = g_strdup(plan->settings.zone);
	plan->has_decimal_comma = last->marks ? last->marks == DECIMAL_COMMA
	                                      : plan->settings.decimal == DECIMAL_COMMA &&
	                                                table_separator(plan->sheet->table) != ',';
	plan->has_spans = g_regex_match_simple("^\\d\\d?(:\\d\\d)? ?- ?\\d\\d?(:\\d\\d)?$",
	                                       last->first, G_REGEX_RAW, 0);
	find_zone(plan);
	if (plan->time->len > 1 &&
	    header_is(column_at(plan->time, 1)->header, "week|wk|weeknumber"))
		return error_set(
			error,
			"%s: calendars number their weeks differently; add a column of dates",
			plan->sheet->name);
	if (plan->time->len == 1 && last->kind == CELL_NUMBER)
		return plan->style.unit || plan->sheet->has_normal_header ||
		       find_unit(plan, last, error);
	if (!plan->style.dates)
		plan->style.dates = find_date_order(plan, column_at(plan->time, 0));
	if (last->kind == CELL_NUMBER)
		for (guint64 clock = find_largest(plan->sheet, last->place); clock > 0; clock /= 10)
			plan->style.clock_digits++;
	return true;
}
