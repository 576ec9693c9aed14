/* Finds the columns of the time, and how they are written. */
#include "formats/headers.h"
#include "formats/time/calendar.h"
#include "formats/time/date_clues.h"
#include "traces/columns/plan.h"
#include "traces/columns/time_clues.h"

#include <math.h>

enum { CLOCK_DIGITS = 9 };

#define SMALLEST_EPOCH 1e8

/*
 * How likely the column is to be the time. Its header counts for more than its cells do, and a full
 * time for more than a date alone.
 */
static unsigned score_time(const struct column *column)
{
	static const unsigned by_name[] = {[TIME_NAME_NONE] = 0,
	                                   [TIME_NAME_LETTER] = 1,
	                                   [TIME_NAME_PARTLY] = 4,
	                                   [TIME_NAME_EXACT] = 8};
	unsigned score = by_name[header_time_rank(column->header)];

	if (column->kind == CELL_BLANK || column->kind == CELL_TEXT)
		return score == by_name[TIME_NAME_EXACT];
	struct time_clues clues = time_clues_of(column);
	bool is_likely = score > 0 || clues.is_ordered;

	if (column->kind == CELL_CLOCK)
		return 2 + (score > 0);
	if (column->kind == CELL_DATE || (clues.is_compact_date && is_likely))
		return score + (clues.has_clock                             ? 7
		                : header_is_part(column->header, PART_HOUR) ? 4
		                                                            : 5);
	if (clues.is_epoch && is_likely)
		return score + (score ? 6 : 1);
	/* A column like "response_time" is a measurement, unless its values are in order. */
	return score == by_name[TIME_NAME_EXACT] || clues.is_ordered ? score : 0;
}

static bool is_taken(const struct plan *plan, size_t place)
{
	for (guint i = 0; i < plan->time->len; i++)
		if (column_at(plan->time, i) == place)
			return true;
	return false;
}

static size_t place_after_time(const struct plan *plan)
{
	return column_at(plan->time, plan->time->len - 1) + 1;
}

/*
 * The header alone is not enough: "mm" may be rainfall, "min" a minimum, and "time" a whole date
 * and time.
 */
static bool holds_part(const struct plan *plan, const struct sheet *sheet, size_t place,
                       enum time_part part)
{
	const struct column *column = &sheet->columns[place];

	if (!header_is_part(column->header, part) || column->kind == CELL_BLANK ||
	    is_taken(plan, place))
		return false;
	struct time_clues clues = time_clues_of(column);

	if (header_is(column->header, "mm"))
		return place == place_after_time(plan) && clues.digits > 0 && clues.digits <= 2;
	if (header_is(column->header, "min"))
		return !sheet_has_header(sheet, "max");
	if (column->kind == CELL_DATE)
		return part >= PART_HOUR && !clues.has_clock;
	return part < PART_HOUR || clues.digits <= CLOCK_DIGITS;
}

static bool add_part(struct plan *plan, const struct sheet *sheet, enum time_part part)
{
	for (size_t i = 0; i < sheet->width; i++) {
		if (holds_part(plan, sheet, i, part)) {
			columns_add(plan->time, i);
			return true;
		}
	}
	return false;
}

static void add_clock(struct plan *plan, const struct sheet *sheet)
{
	size_t after = place_after_time(plan);
	enum time_part part = PART_HOUR;

	while (part < TIME_PARTS && add_part(plan, sheet, part))
		part++;
	for (size_t i = 0; part == PART_HOUR && i < sheet->width; i++) {
		if (sheet->columns[i].kind == CELL_CLOCK &&
		    (i == after || header_time_rank(sheet->columns[i].header))) {
			columns_add(plan->time, i);
			return;
		}
	}
}

static bool holds_meridiem(const struct column *column)
{
	return header_is(column->sample->pdata[0], "am|pm") && !header_item_rank(column->header);
}

static bool holds_zone(const struct column *column)
{
	nanos offset;

	return header_find_word(column->header, "tz|timezone|zone").bytes &&
	       column->kind == CELL_TEXT &&
	       calendar_read_zone(&offset, span_of(column->sample->pdata[0]));
}

/* Takes the next column too if it holds "PM", or the zone of a written time. */
static void add_suffix(struct plan *plan, const struct sheet *sheet)
{
	size_t after = place_after_time(plan);
	const struct column *next = sheet->columns + after;

	if (after < sheet->width &&
	    (holds_meridiem(next) || (next[-1].kind != CELL_NUMBER && holds_zone(next))))
		columns_add(plan->time, after);
}

/* Adds a column of months or quarters, like "M03" or "Q1", that comes right after the year. */
static bool add_period(struct plan *plan, const struct sheet *sheet)
{
	size_t after = place_after_time(plan);

	if (after == sheet->width ||
	    !g_regex_match_simple("^[MQ]\\d\\d?$", sheet->columns[after].sample->pdata[0],
	                          G_REGEX_RAW, 0) ||
	    !header_is(sheet->columns[after].header, "period|quarter"))
		return false;
	columns_add(plan->time, after);
	return true;
}

static bool add_split_date(struct plan *plan, const struct sheet *sheet)
{
	if (!add_part(plan, sheet, PART_YEAR) ||
	    !(add_part(plan, sheet, PART_MONTH) || add_period(plan, sheet))) {
		g_array_set_size(plan->time, 0);
		return false;
	}
	if (add_part(plan, sheet, PART_DAY))
		add_clock(plan, sheet);
	return true;
}

static bool is_any_part(const char *header)
{
	for (enum time_part part = 0; part < TIME_PARTS; part++)
		if (header_is_part(header, part))
			return true;
	return false;
}

/* Two or three columns with no header can only be the time, perhaps an item, and the value. */
static bool starts_with_bare_time(const struct sheet *sheet)
{
	return !sheet->columns[0].is_named && !sheet->header_line &&
	       sheet->columns[0].kind == CELL_NUMBER &&
	       (sheet->width == 2 || (sheet->width == 3 && sheet->columns[1].kind == CELL_TEXT));
}

/* 20210314, or 140321 if the user has given its order. */
static bool is_date_in_digits(const struct time_clues *clues, enum date_order dates)
{
	return clues->is_compact_date || (dates && (clues->digits == 6 || clues->digits == 8));
}

static bool choose_columns(struct plan *plan, const struct sheet *sheet, enum date_order dates,
                           GError **error)
{
	size_t best = 0;
	unsigned best_score = 0;
	bool is_tied = false;

	for (size_t i = 0; i < sheet->width; i++) {
		unsigned score = score_time(&sheet->columns[i]);

		is_tied = score == best_score || (is_tied && score < best_score);
		if (score > best_score) {
			best = i;
			best_score = score;
		}
	}
	const struct column *column = &sheet->columns[best];
	struct time_clues clues = time_clues_of(column);
	bool is_date = column->kind == CELL_DATE || is_date_in_digits(&clues, dates) ||
	               clues.is_excel_date;
	bool is_full =
		clues.is_epoch || (is_date && (clues.has_clock || !is_any_part(column->header)));

	if (!is_full && add_split_date(plan, sheet))
		return true;
	if (best_score == 0 && !starts_with_bare_time(sheet))
		return plan_fail_asking_for(sheet, "no column is evidently the time", "time",
		                            error);
	if (best_score > 0 && is_tied && !is_date &&
	    header_time_rank(column->header) <= TIME_NAME_LETTER)
		return plan_fail_asking_for(sheet, "several columns could be the time", "time",
		                            error);
	columns_add(plan->time, best);
	if (is_date && !clues.has_clock)
		add_clock(plan, sheet);
	add_suffix(plan, sheet);
	return true;
}

static enum time_unit find_unit(const struct sheet *sheet, const struct column *column,
                                enum date_order dates)
{
	struct time_clues clues = time_clues_of(column);

	if (column->kind != CELL_NUMBER || sheet->has_normal_header)
		return UNIT_BY_SIZE;
	if (header_time_unit(column->header) && !clues.is_epoch)
		return header_time_unit(column->header);
	if (is_date_in_digits(&clues, dates))
		return UNIT_DATE;
	return clues.is_excel_date ? UNIT_EXCEL : UNIT_BY_SIZE;
}

/* The offset from UTC that a header gives, as in "Date Time, GMT-07:00". */
static nanos find_offset(const struct plan *plan, const struct sheet *sheet)
{
	const char *header = sheet->columns[place_after_time(plan) - 1].header;
	const char *zone = header_find_word(header, "gmt|utc").bytes;
	nanos offset = 0;

	if (zone)
		calendar_read_zone(&offset, (struct span){zone, strcspn(zone, ")]")});
	return offset;
}

/*
 * Small numbers under a header like "Day" or "Date" are not seconds, so the user must give a unit.
 */
static bool lacks_unit(const struct column *column)
{
	struct value first;

	return header_find_word(column->header, "date|year|month|week|day").bytes &&
	       number_read(&first, span_of(column->sample->pdata[0]), DECIMAL_UNKNOWN, NULL) &&
	       value_is_number(&first) && fabs(value_to_double(&first)) < SMALLEST_EPOCH;
}

/* Reads as far into the file as it takes to tell whether the day or the month comes first. */
static enum date_order find_date_order(const struct plan *plan, const struct sheet *sheet)
{
	g_autoptr(GString) buffer = g_string_new(NULL);
	struct date_clues clues = {0};
	struct table_row row;
	size_t rows_left = sheet->columns[0].sample->len;
	bool is_unordered = false;

	table_rewind(sheet->table);
	while (!date_clues_are_final(&clues) && (is_unordered || rows_left-- > 0) &&
	       sheet_next(sheet, &row, NULL))
		is_unordered |= date_clues_add(&clues, plan_join(plan->time, &row, ' ', buffer));
	if (!is_unordered)
		return DATES_UNKNOWN;
	return date_clues_order(&clues) ? date_clues_order(&clues) : DATES_AMBIGUOUS;
}

bool plan_time(struct plan *plan, const struct sheet *sheet, const struct trace_settings *settings,
               GError **error)
{
	if (plan->time->len == 0 && !choose_columns(plan, sheet, settings->dates, error))
		return false;
	const struct column *first = &sheet->columns[column_at(plan->time, 0)];

	plan->style = (struct timestamp_style){settings->dates, settings->time_unit,
	                                       .offset = find_offset(plan, sheet)};
	if (plan->time->len == 1 && !plan->style.unit)
		plan->style.unit = find_unit(sheet, first, settings->dates);
	if (plan->time->len == 1 && !plan->style.unit && lacks_unit(first))
		return error_set(error,
		                 "%s: %s has numbers like %s, which are no dates; pass --time-unit "
		                 "to say what they count, or --dates if they are like 140321",
		                 sheet->name, quote(first->header).text,
		                 quote(first->sample->pdata[0]).text);
	if (plan->time->len == 2)
		plan->style.clock_digits =
			time_clues_of(&sheet->columns[column_at(plan->time, 1)]).digits;
	if (plan->time->len > 2 && header_is_part(first->header, PART_YEAR))
		plan->style.dates = DATES_YMD;
	if (!plan->style.dates && (first->kind != CELL_NUMBER || plan->time->len > 1))
		plan->style.dates = find_date_order(plan, sheet);
	return true;
}
