/* Finds the columns of the time: a date, and then whatever makes it finer. */
#include "formats/headers.h"
#include "traces/columns/plan.h"

/* Whether it holds dates by itself. Large numbers need a header or an order to be taken for any. */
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
static unsigned find_best(const struct plan *plan, const struct sheet *sheet, size_t *best)
{
	unsigned best_score = 0, count = 0;

	for (size_t i = 0; i < sheet->width; i++) {
		const struct column *column = &sheet->columns[i], *rival = &sheet->columns[*best];
		unsigned score = score_time(column);

		if (!score || (count && column_surrounds(column, rival) && is_dated(rival)) ||
		    (plan->values->len && !column_holds(column, plan_first(sheet, plan->values))))
			continue;
		if (score > best_score || (column_surrounds(rival, column) && is_dated(column))) {
			*best = i;
			best_score = score;
			count = 1;
		} else if (score == best_score) {
			count += header_time_rank(column->header) <= TIME_NAME_LETTER ||
			         !column_holds(column, rival);
		}
	}
	return count;
}

static size_t place_after_time(const struct plan *plan)
{
	return plan->time->len ? column_at(plan->time, plan->time->len - 1) + 1 : 0;
}

/* A doubtful header counts only beside the part before. */
static bool holds_part(const struct plan *plan, const struct sheet *sheet, size_t place,
                       enum time_part part)
{
	const struct column *column = &sheet->columns[place];

	if (!header_is_part(column->header, part) || column->kind == CELL_BLANK ||
	    columns_have(plan->time, place) || !plan_has_in_rows(plan, sheet, column))
		return false;
	if (header_is(column->header, DOUBTFUL_PARTS))
		return place == place_after_time(plan) && !strchr(column_first(column), '.') &&
		       strlen(column_first(column)) <= 3 && !sheet_has_header(sheet, "max") &&
		       (column->kind == CELL_TEXT || !header_is(column->header, "period"));
	/* A time of day like 09.30.00 looks like a date. */
	return column->form != FORM_EPOCH &&
	       (column->kind != CELL_DATE ||
	        (part == PART_HOUR && !strchr(column_first(column), ':')));
}

static bool add_part(struct plan *plan, const struct sheet *sheet, enum time_part part)
{
	for (size_t i = place_after_time(plan), end = i + sheet->width; i < end; i++)
		if (holds_part(plan, sheet, i % sheet->width, part))
			return columns_add(plan->time, i % sheet->width);
	return false;
}

/* With no header like "hour", it must be next to the date, and be the only one or like "start". */
static void add_clock(struct plan *plan, const struct sheet *sheet)
{
	size_t after = place_after_time(plan), clocks = 0;
	enum time_part part = PART_HOUR;

	while (part < TIME_PARTS && add_part(plan, sheet, part))
		part++;
	for (size_t i = 0; i < sheet->width; i++)
		clocks += sheet->columns[i].kind == CELL_CLOCK;
	for (size_t i = 0; part == PART_HOUR && i < sheet->width; i++)
		if (sheet->columns[i].kind == CELL_CLOCK &&
		    (clocks == 1 ? i == after || i + 2 == after
		                 : i == after && header_time_rank(sheet->columns[i].header)))
			part += columns_add(plan->time, i);
}

/* Two or three columns with no header can only be the time, perhaps an item, and the value. */
static bool starts_with_bare_time(const struct sheet *sheet)
{
	return !sheet->columns[0].is_named && !sheet->header_line &&
	       sheet->columns[0].kind == CELL_NUMBER &&
	       (sheet->width == 2 || (sheet->width == 3 && sheet->columns[1].kind == CELL_TEXT));
}

bool plan_time(struct plan *plan, const struct sheet *sheet, enum date_order dates, GError **error)
{
	size_t best = 0;
	unsigned count = find_best(plan, sheet, &best);
	const struct column *column = &sheet->columns[best];
	bool has_day = is_dated(column) || (column_has_date_in_digits(column, dates) &&
	                                    !header_is_part(column->header, PART_YEAR));

	if ((!has_day || header_is_part(column->header, PART_MONTH)) &&
	    add_part(plan, sheet, PART_YEAR)) {
		has_day = (add_part(plan, sheet, PART_MONTH) && add_part(plan, sheet, PART_DAY)) ||
		          (plan->time->len == 1 && (add_part(plan, sheet, PART_DAY_OF_YEAR) ||
		                                    add_part(plan, sheet, PART_DAY)));
		/* Months like 2021-03 need no year. */
		if (plan->time->len == 1 && is_dated(column))
			column_at(plan->time, 0) = best;
	} else if (count == 1 || (count == 0 && starts_with_bare_time(sheet))) {
		columns_add(plan->time, best);
	} else {
		return plan_ask(sheet, "time", error, "%s the time",
		                count ? "several columns could be" : "no column is evidently");
	}
	if (has_day && !plan_first(sheet, plan->time)->has_clock)
		add_clock(plan, sheet);
	column = sheet->columns + place_after_time(plan);
	if (place_after_time(plan) < sheet->width && header_is(column_first(column), "am|pm") &&
	    !header_item_rank(column->header))
		columns_add(plan->time, place_after_time(plan));
	return true;
}

bool plan_has_clock(const struct plan *plan, const struct sheet *sheet)
{
	bool has_clock = plan->time->len == 1 && plan->style.unit < UNIT_EXCEL &&
	                 plan_first(sheet, plan->time)->kind != CELL_DATE;

	for (guint i = 0; i < plan->time->len; i++) {
		const struct column *column = &sheet->columns[column_at(plan->time, i)];

		has_clock |= column->has_clock || column->kind == CELL_CLOCK ||
		             (i > 0 && header_is_part(column->header, PART_HOUR));
	}
	return has_clock;
}

/* Whether the column has a date, a time of day or a zone that the chosen ones lack. */
static bool adds_to_time(const struct plan *plan, const struct sheet *sheet,
                         const struct column *column)
{
	const struct column *first = plan_first(sheet, plan->time);

	if (plan->time->len == 1 && first->form < FORM_EPOCH && plan->style.unit != UNIT_DATE)
		return is_surely_dated(column) || header_is(column->header, "day|doy");
	if (!plan_has_clock(plan, sheet))
		return (is_surely_dated(column) && column->has_clock) ||
		       column->form == FORM_CLOCK ||
		       (column->form == FORM_COUNT &&
		        header_is(column->header, "time|hour|minute"));
	return is_surely_dated(column) && column->has_zone && !first->has_zone &&
	       !plan->zone_name && !plan->zone_column;
}

bool plan_check_time(const struct plan *plan, const struct sheet *sheet, GError **error)
{
	g_autofree char *chosen = sheet_labels(sheet, plan->time);

	for (size_t i = 0; i < sheet->width; i++)
		if (plan_is_free(plan, i) && plan_has_in_rows(plan, sheet, &sheet->columns[i]) &&
		    adds_to_time(plan, sheet, &sheet->columns[i]))
			return plan_ask(
				sheet, "time", error,
				"the time seems to be in %s, but %s may be it, or a part of it",
				chosen, sheet_label(sheet, i).text);
	return true;
}
