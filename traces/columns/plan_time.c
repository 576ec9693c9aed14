/* Finds the columns of the time: a date, and then whatever makes it finer. */
#include "formats/headers.h"
#include "traces/columns/plan.h"

/* Large numbers count as dates only if the header says so, or if they are in order. */
static bool is_dated(const struct column *column)
{
	return column->form == FORM_WRITTEN ||
	       (column->form >= FORM_EPOCH && !header_is_part(column->header, PART_YEAR) &&
	        (header_time_rank(column->header) || column->is_ordered));
}

static bool is_surely_dated(const struct column *column)
{
	return is_dated(column) && (column->form != FORM_EPOCH || header_time_rank(column->header));
}

/* A header counts for more than the cells do. Among equals, the fuller time wins. */
static unsigned score_time(const struct column *column)
{
	enum time_name name = header_time_rank(column->header);
	unsigned score = (const unsigned[]){0, 2, 8, 16}[name];

	if (is_surely_dated(column))
		return score + 10 + 2 * column->has_clock + column->has_zone;
	if (column->form == FORM_CLOCK)
		return 4 + (name > 0);
	/* A column like "response_time" is a measurement, unless its values are in order. */
	if (column->form && (name == TIME_NAME_EXACT || column->is_ordered))
		return score + is_dated(column) +
		       (name && !header_is_part(column->header, PART_HOUR));
	return name == TIME_NAME_EXACT;
}

/*
 * Returns how many columns are as good as the best. Of "open time" and "close time", the first will
 * do. In JSON, a date in the rows wins over any around them.
 */
static unsigned find_best(const struct plan *plan, struct column **best)
{
	unsigned best_score = 0, count = 0;

	for (struct column *column = plan->sheet->columns; column->header; column++) {
		unsigned score = score_time(column);

		if (!score || (count && column_surrounds(column, *best) && is_dated(*best)) ||
		    (plan->values->len && !column_holds(column, column_at(plan->values, 0))))
			continue;
		if (score > best_score || (column_surrounds(*best, column) && is_dated(column))) {
			*best = column;
			best_score = score;
			count = 1;
		} else if (score == best_score) {
			count += header_time_rank(column->header) <= TIME_NAME_LETTER ||
			         !column_holds(column, *best);
		}
	}
	return count;
}

static struct column *after_time(const struct plan *plan)
{
	return plan->time->len ? column_at(plan->time, plan->time->len - 1) + 1
	                       : plan->sheet->columns;
}

/* A doubtful header counts only beside the part before. A clock like 09.30.00 looks like a date. */
static bool holds_part(const struct plan *plan, const struct column *column, enum time_part part)
{
	if (!plan_has_spare(plan, column) || !header_is_part(column->header, part))
		return false;
	if (header_is(column->header, DOUBTFUL_PARTS))
		return column == after_time(plan) && !strchr(column->first, '.') &&
		       strlen(column->first) <= 3 && !sheet_has_header(plan->sheet, "max") &&
		       (column->kind == CELL_TEXT || !header_is(column->header, "period"));
	return column->kind == CELL_DATE ? part == PART_HOUR && !strchr(column->first, ':')
	                                 : column->form != FORM_EPOCH;
}

static bool take_part(struct plan *plan, enum time_part part)
{
	const struct sheet *sheet = plan->sheet;

	for (size_t i = (size_t)(after_time(plan) - sheet->columns), end = i + sheet->width;
	     i < end; i++)
		if (holds_part(plan, &sheet->columns[i % sheet->width], part))
			return plan_take(plan->time, &sheet->columns[i % sheet->width]);
	return false;
}

/*
 * Takes the time of day. Without a header like "hour", its column must be next to the date, and be
 * either the only one of clock times or have a header like "start".
 */
static void take_clock(struct plan *plan)
{
	struct column *next = after_time(plan), *clock = NULL;
	enum time_part part = PART_HOUR;
	size_t clocks = 0;

	while (part < TIME_PARTS && take_part(plan, part))
		part++;
	for (struct column *column = plan->sheet->columns; column->header; column++)
		if (column->kind == CELL_CLOCK && (clocks++ == 0 || column == next))
			clock = column;
	if (part == PART_HOUR && clock && (clock == next || next - clock == 2) &&
	    (clocks == 1 || (clock == next && header_time_rank(clock->header))))
		plan_take(plan->time, clock);
}

/* Two or three columns with no header can only be the time, perhaps an item, and the value. */
static bool starts_with_bare_time(const struct sheet *sheet)
{
	return !sheet->columns->is_named && !sheet->header_line &&
	       sheet->columns->kind == CELL_NUMBER &&
	       (sheet->width == 2 || (sheet->width == 3 && sheet->columns[1].kind == CELL_TEXT));
}

bool plan_time(struct plan *plan, GError **error)
{
	struct column *best = plan->sheet->columns;
	unsigned count = find_best(plan, &best);
	bool has_day = is_dated(best) || (column_has_date_in_digits(best, plan->settings.dates) &&
	                                  !header_is_part(best->header, PART_YEAR));

	if (!has_day && take_part(plan, PART_YEAR))
		has_day = (!take_part(plan, PART_MONTH) && take_part(plan, PART_DAY_OF_YEAR)) ||
		          take_part(plan, PART_DAY);
	else if (count == 1 || (count == 0 && starts_with_bare_time(plan->sheet)))
		plan_take(plan->time, best);
	else
		return plan_ask(plan, "time", error, "%s the time",
		                count ? "several columns could be" : "no column is evidently");
	if (has_day && !column_at(plan->time, 0)->has_clock)
		take_clock(plan);
	struct column *next = after_time(plan);

	if (next->header && header_is(next->first, "am|pm") && !header_item_rank(next->header))
		plan_take(plan->time, next);
	return true;
}

static bool is_count(const struct plan *plan)
{
	return plan->time->len == 1 && plan->style.unit < UNIT_EXCEL &&
	       column_at(plan->time, 0)->form < FORM_EPOCH;
}

bool plan_has_clock(const struct plan *plan)
{
	for (guint i = 0; i < plan->time->len; i++)
		if (column_at(plan->time, i)->has_clock ||
		    column_at(plan->time, i)->kind == CELL_CLOCK ||
		    (i > 0 && header_is_part(column_at(plan->time, i)->header, PART_HOUR)))
			return true;
	return is_count(plan);
}

/* Whether the column has a date, a time of day or a zone that the chosen ones lack. */
static bool adds_to_time(const struct plan *plan, const struct column *column)
{
	if (is_count(plan))
		return is_surely_dated(column) || header_is(column->header, "date|day|doy");
	/* One time for all the dates of a table is when it was issued. */
	if (column->form == FORM_WRITTEN && column->is_constant &&
	    !column_at(plan->time, 0)->is_constant)
		return false;
	if (!plan_has_clock(plan))
		return (is_surely_dated(column) && column->has_clock) ||
		       column->form == FORM_CLOCK ||
		       (column->form == FORM_COUNT &&
		        header_is(column->header, "time|hour|hourending|minute|week"));
	if (column == after_time(plan) &&
	    header_is(column->header, "millis|millisecond|milliseconds|msec"))
		return true;
	return is_surely_dated(column) && column->has_zone && !column_at(plan->time, 0)->has_zone &&
	       (plan->doubts_zone || !(plan->zone_name || plan->zone_column));
}

bool plan_check_time(const struct plan *plan, GError **error)
{
	g_autofree char *chosen = column_labels(plan->time);

	for (const struct column *column = plan->sheet->columns; column->header; column++)
		if (plan_has_spare(plan, column) && adds_to_time(plan, column))
			return plan_ask(
				plan, "time", error,
				"the time seems to be in %s, but %s may be it, or a part of it",
				chosen, column_label(column).text);
	return true;
}
