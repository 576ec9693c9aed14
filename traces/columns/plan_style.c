/* Finds how the time is written: its unit, the order of its date, and its zone. */
#include "common/text.h"
#include "formats/headers.h"
#include "formats/time/date_clues.h"
#include "formats/time/zone.h"
#include "traces/columns/plan.h"

enum { MONTHS = 12, WEEKS = 53, SMALLEST_EPOCH = 100000000 };

static bool find_unit(struct plan *plan, const struct sheet *sheet, GError **error)
{
	const struct column *column = plan_first(sheet, plan->time);

	if (column->form != FORM_EPOCH && header_time_unit(column->header))
		plan->style.unit = header_time_unit(column->header);
	else if (column_has_date_in_digits(column, plan->style.dates))
		plan->style.unit = UNIT_DATE;
	else if (column->form == FORM_SERIAL)
		plan->style.unit = UNIT_EXCEL;
	else if (header_find_word(column->header, "date|year|month|week|day|doy").bytes &&
	         g_ascii_isdigit(*column_first(column)) &&
	         g_ascii_strtod(column_first(column), NULL) < SMALLEST_EPOCH)
		return error_set(
			error,
			"%s: %s has numbers like %s, which are no dates; pass --time-unit "
			"to say what they count, --dates if they are like 140321, or --time",
			sheet->name, quote(column->header).text, quote(column_first(column)).text);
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

/* For a year in a column of its own, by what the next column counts. */
static enum date_order find_order_of_parts(const struct sheet *sheet, size_t place)
{
	const struct column *next = &sheet->columns[place];

	if (next->kind != CELL_NUMBER || header_is_part(next->header, PART_MONTH))
		return next->kind == CELL_NUMBER && header_is(next->header, "quarter|qtr")
		               ? DATES_YQ
		               : DATES_YMD;
	return header_is_part(next->header, PART_DAY_OF_YEAR) ||
	                       header_is_part(next->header, PART_DAY) ||
	                       find_largest(sheet, place) > (next->is_named ? WEEKS : MONTHS)
	               ? DATES_YD
	               : DATES_YMD;
}

/* Reads as far into the file as it takes to tell whether the day or the month comes first. */
static enum date_order find_date_order(const struct plan *plan, const struct sheet *sheet)
{
	const struct column *first = plan_first(sheet, plan->time);
	g_autoptr(GString) buffer = g_string_new(NULL);
	struct date_clues clues = {0};
	struct table_row row;
	size_t rows_left = first->sample->len;
	bool is_unordered = false;

	if (plan->time->len > 1 && first->kind == CELL_NUMBER &&
	    (header_is_part(first->header, PART_YEAR) ||
	     strlen(column_first(first)) == strlen("2021")))
		return find_order_of_parts(sheet, column_at(plan->time, 1));
	table_rewind(sheet->table);
	while (!date_clues_are_final(&clues) && (is_unordered || rows_left-- > 0) &&
	       sheet_next(sheet, &row, NULL))
		is_unordered |= date_clues_add(&clues, plan_join(plan->time, &row, ' ', buffer));
	if (!is_unordered)
		return DATES_UNKNOWN;
	return date_clues_order(&clues) ? date_clues_order(&clues) : DATES_AMBIGUOUS;
}

/* 2 for a column of zones that can be read, and 1 for one that cannot. */
static unsigned rank_zones(const struct column *column)
{
	bool is_named = header_is_zone(column->header) && column->kind != CELL_BLANK;
	g_autoptr(GTimeZone) zone = is_named || header_is(column->header, "zone")
	                                    ? zone_new(span_of(column_first(column)))
	                                    : NULL;

	return zone ? 2 : is_named;
}

/* A zone in a title may be that of something else, so it only leads to a question. */
static void find_zone(struct plan *plan, const struct sheet *sheet)
{
	for (guint i = 0; !plan->zone_name && i < plan->time->len; i++)
		plan->zone_name = zone_find(sheet->columns[column_at(plan->time, i)].header, false);
	for (size_t i = 0; !plan->zone_name && i < sheet->width; i++)
		if (rank_zones(&sheet->columns[i]) >
		    (plan->zone_column ? rank_zones(plan->zone_column) : 0))
			plan->zone_column = &sheet->columns[i];
	if (plan->zone_name || plan->zone_column)
		return;
	plan->zone_name = zone_find(sheet->title->str, true);
	if (!plan->zone_name && header_is_zone(sheet->title->str))
		plan->zone_name = g_strdup("time zone");
	plan->doubts_zone = plan->zone_name && !text_one_of(span_of(plan->zone_name), "utc|gmt");
}

bool plan_style(struct plan *plan, const struct sheet *sheet, const struct trace_settings *settings,
                GError **error)
{
	const size_t last = column_at(plan->time, plan->time->len - 1);
	const bool is_count = plan->time->len == 1 && sheet->columns[last].kind == CELL_NUMBER;

	plan->style = (struct timestamp_style){settings->dates, .unit = settings->time_unit};
	plan->zone_name = g_strdup(settings->zone);
	find_zone(plan, sheet);
	if (is_count)
		return plan->style.unit || sheet->has_normal_header ||
		       find_unit(plan, sheet, error);
	if (!plan->style.dates)
		plan->style.dates = find_date_order(plan, sheet);
	if (sheet->columns[last].kind == CELL_NUMBER)
		for (guint64 clock = find_largest(sheet, last); clock > 0; clock /= 10)
			plan->style.clock_digits++;
	return true;
}
