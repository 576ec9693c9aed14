#include "traces/files/first_pass.h"

#include "common/text.h"
#include "formats/time/calendar.h"
#include "traces/rows/stream.h"

void first_pass_init(struct first_pass *first_pass, const struct plan *plan)
{
	*first_pass = (struct first_pass){
		plan,
		.is_sorted = true,
		.columns = g_new0(struct first_pass_column, plan->values->len),
		.items = g_array_new(FALSE, TRUE, sizeof(struct first_pass_item)),
	};
	for (guint i = 0; i < plan->values->len; i++)
		first_pass->columns[i].mark = plan->settings.decimal;
}

void first_pass_clear(struct first_pass *first_pass)
{
	for (size_t i = 0; i < first_pass->plan->values->len; i++) {
		g_free(first_pass->columns[i].ambiguous[DECIMAL_POINT]);
		g_free(first_pass->columns[i].ambiguous[DECIMAL_COMMA]);
	}
	g_free(first_pass->columns);
	for (guint i = 0; i < first_pass->items->len; i++)
		g_free(g_array_index(first_pass->items, struct first_pass_item, i).unit);
	g_array_unref(first_pass->items);
	g_free(first_pass->first_fault);
}

bool first_pass_check_time(struct first_pass *first_pass, const struct timestamp *timestamp,
                           GError **error)
{
	const struct timestamp *latest = first_pass->has_latest ? &first_pass->latest : timestamp;

	if ((timestamp->unit != latest->unit || timestamp->has_date != latest->has_date) &&
	    !(timestamp_is_recent(timestamp->time) && timestamp_is_recent(latest->time)))
		return error_set(error,
		                 "this time is not of the kind or the size of the one before; "
		                 "if all are numbers in one unit, pass --time-unit");
	if (timestamp->months != latest->months)
		return error_set(
			error, "the rows mix years, quarters, months or days; pass --skip to start "
			       "at the kind you want, and --bad-rows skip to keep only that");
	if (timestamp->has_clock && !timestamp->has_date &&
	    latest->time - timestamp->time > DAY / 2)
		return error_set(error, "the times seem to pass midnight, but have no dates; pass "
		                        "--time with the date's column too, or add one");
	first_pass->latest = *timestamp;
	first_pass->has_latest = true;
	return true;
}

void first_pass_add_number(struct first_pass *first_pass, size_t value,
                           const struct number_form *form, struct span cell, size_t line)
{
	struct first_pass_column *column = &first_pass->columns[value];

	if (!form->is_ambiguous) {
		column->marks |= form->mark;
		column->has_hundreds |= !form->mark && cell.length == 3 && text_is_digits(cell);
	} else if (!column->ambiguous[form->mark]) {
		column->ambiguous[form->mark] = text_copy(cell);
		column->ambiguous_lines[form->mark] = line;
	}
}

static bool check_unit(struct first_pass_item *item, struct span unit, GError **error)
{
	if (!item->unit)
		item->unit = text_copy(unit);
	return !(*item->unit || unit.length) || span_equals(span_of(item->unit), unit) ||
	       error_set(error,
	                 "the value has the unit %s, where earlier ones have %s; export plain "
	                 "numbers",
	                 unit.length ? quote_span(unit).text : "none",
	                 *item->unit ? quote(item->unit).text : "none");
}

bool first_pass_add_row(struct first_pass *first_pass, const struct trace_row *row,
                        struct span unit, GError **error)
{
	if (row->index >= first_pass->items->len)
		g_array_set_size(first_pass->items, (guint)row->index + 1);
	struct first_pass_item *item =
		&g_array_index(first_pass->items, struct first_pass_item, row->index);

	first_pass->has_rise |= item->unit && row->time > item->latest;
	first_pass->has_fall |= item->unit && row->time < item->latest;
	item->latest = row->time;
	if (value_is_number(&row->value) && !check_unit(item, unit, error))
		return false;
	first_pass->is_sorted &=
		first_pass->extent.rows == 0 || row->time >= first_pass->extent.last;
	trace_extent_join(&first_pass->extent, (struct trace_extent){row->time, row->time, 1});
	return true;
}

/*
 * Whether "1.234" may mean 1234. It may if cells are not separated by commas, and the file also has
 * numbers like "987" or dates like "14.03.2021".
 */
static bool may_group_with_points(const struct first_pass_column *column, const struct plan *plan)
{
	const char *date = column_at(plan->time, 0)->first;
	char separator = table_separator(plan->sheet->table);

	if (plan->is_normal_form || separator == ',')
		return false;
	return column->has_hundreds || (separator == ';' && plan->style.dates == DATES_DMY &&
	                                date[strspn(date, "0123456789")] == '.');
}

static bool refuse_ambiguous(const struct sheet *sheet, const struct first_pass_column *column,
                             enum decimal_mark mark, GError **error)
{
	error_set(error,
	          "%s is ambiguous: the %s could mark decimals or thousands; pass --decimal point "
	          "or --decimal comma",
	          quote(column->ambiguous[mark]).text, mark == DECIMAL_COMMA ? "comma" : "point");
	return table_error_at(sheet->table, column->ambiguous_lines[mark], error);
}

/* A column whose own cells do not show the decimal mark takes that of the other columns. */
static bool find_marks(struct first_pass *first_pass, GError **error)
{
	const struct plan *plan = first_pass->plan;
	const struct sheet *sheet = plan->sheet;
	const unsigned both = DECIMAL_POINT | DECIMAL_COMMA;
	unsigned elsewhere = 0;

	for (size_t i = 0; i < sheet->width; i++)
		elsewhere |= sheet->columns[i].kind == CELL_NUMBER ? sheet->columns[i].marks : 0;
	for (size_t i = 0; i < first_pass->plan->values->len; i++)
		elsewhere |= first_pass->columns[i].marks;
	for (size_t i = 0; i < first_pass->plan->values->len; i++) {
		struct first_pass_column *column = &first_pass->columns[i];
		unsigned proven = column->marks ? column->marks : elsewhere;

		column->mark = proven == both ? DECIMAL_UNKNOWN : proven;
		if (column->ambiguous[DECIMAL_COMMA] &&
		    (!column->mark ||
		     (column->mark == DECIMAL_COMMA && !column->marks && column->has_hundreds)))
			return refuse_ambiguous(sheet, column, DECIMAL_COMMA, error);
		if (column->ambiguous[DECIMAL_POINT] &&
		    (proven == both || (!proven && may_group_with_points(column, plan))))
			return refuse_ambiguous(sheet, column, DECIMAL_POINT, error);
	}
	return true;
}

/* Both passes must leave out the same cells, so both must read a mark like "-9,999" alike. */
static bool check_gap_marks(const struct first_pass *first_pass, GError **error)
{
	for (guint i = 0; i < first_pass->plan->values->len; i++) {
		const struct first_pass_column *column = &first_pass->columns[i];
		enum decimal_mark other =
			column->mark == DECIMAL_COMMA ? DECIMAL_POINT : DECIMAL_COMMA;

		if (column->ambiguous[other])
			return refuse_ambiguous(first_pass->plan->sheet, column, other, error);
	}
	return true;
}

/* Naming some marks does not vouch for the other numbers, as a file may have several. */
static bool check_gaps(const struct first_pass *first_pass, GError **error)
{
	const struct plan *plan = first_pass->plan;
	const char *given = plan->settings.missing_values;

	if (given && strcmp(given, "none") != 0 && !plan->settings.decimal &&
	    !check_gap_marks(first_pass, error))
		return false;
	for (guint i = 0; i < 2 * plan->values->len && !(given && strstr(given, "none")); i++) {
		const struct gap_clues *clues = &first_pass->columns[i / 2].gaps[i % 2];
		g_autofree char *before = g_strconcat(given ? given : "", given ? "," : "", NULL);

		if (gap_clues_raise_doubt(clues)) {
			error_set(error,
			          "in %s, %s may mark a missing value; pass --missing-value %s%s "
			          "if it does, or --missing-value %snone if it is a reading",
			          column_label(column_at(plan->values, i / 2)).text,
			          clues->farthest.text, before, clues->farthest.text, before);
			return table_error_at(plan->sheet->table, clues->line, error);
		}
	}
	return true;
}

static void describe_time(GString *text, const struct timestamp *timestamp, const struct plan *plan)
{
	static const char *const units[] = {
		"",        "seconds", "milliseconds", "microseconds", "nanoseconds",
		"minutes", "hours",   "days",         "Excel dates",  "years"};
	static const char *const orders[] = {"",
	                                     "day first, ",
	                                     "month first, ",
	                                     "year first, ",
	                                     "day of the year, ",
	                                     "quarters, ",
	                                     ""};

	if (timestamp->unit != UNIT_DATE)
		g_string_append_printf(text, " (%s)", units[timestamp->unit]);
	else if (!timestamp->has_zone || plan->style.dates || plan->zone_name || plan->zone_column)
		g_string_append_printf(text, " (%s%s)", orders[plan->style.dates],
		                       !timestamp->has_date  ? "as on 1970-01-01"
		                       : timestamp->has_zone ? "with zones"
		                                             : "as UTC");
}

static void describe_columns(GString *text, const char *role, const GPtrArray *columns)
{
	g_autofree char *labels = column_labels(columns);

	if (columns->len > 0)
		g_string_append_printf(text, "%s %s", role, labels);
}

static void report_tally(const struct plan *plan, const struct tally *tally, const char *one,
                         const char *many)
{
	g_autofree char *text = table_describe_left_out(plan->sheet->name, tally->count,
	                                                tally->first_line, one, many);

	if (tally->count > 0)
		trace_note(&plan->settings, "%s", text);
}

static void report(const struct first_pass *first_pass)
{
	const struct plan *plan = first_pass->plan;
	const struct sheet *sheet = plan->sheet;
	g_autoptr(GString) text = g_string_new(sheet->name);
	g_autoptr(GPtrArray) unused = g_ptr_array_new();

	for (struct column *column = sheet->columns; column->header; column++)
		if (column->kind && !column->is_taken &&
		    !column_surrounds(column, column_at(plan->time, 0)))
			g_ptr_array_add(unused, column);
	describe_columns(text, ": time from", plan->time);
	if (first_pass->has_latest)
		describe_time(text, &first_pass->latest, plan);
	describe_columns(text, "; item from", plan->item);
	describe_columns(text, "; value from", plan->values);
	if (first_pass->columns->mark == DECIMAL_COMMA)
		g_string_append(text, " (decimal comma)");
	if (plan->item->len == 0 && plan->names->len == 1 &&
	    strcmp(plan->names->pdata[0], column_at(plan->values, 0)->header) != 0)
		g_string_append_printf(text, ", as %s", quote(plan->names->pdata[0]).text);
	describe_columns(text, "; not used:", unused);
	trace_note(&plan->settings, "%s", text->str);
	if (sheet->title_rows > 0)
		trace_note(&plan->settings,
		           "%s: left out %zu title row%s; the data starts at line %zu", sheet->name,
		           sheet->title_rows, sheet->title_rows > 1 ? "s" : "", sheet->body_line);
	report_tally(plan, &first_pass->non_data, "a row that is not data",
	             "rows that are not data");
	report_tally(plan, &first_pass->missing, "a missing value", "missing values");
	report_tally(plan, &first_pass->tuples, "a tuple", "tuples");
	report_tally(plan, &first_pass->bad, "a bad row", "bad rows or cells");
	if (first_pass->first_fault)
		trace_note(&plan->settings, "%s:%zu: %s", sheet->name, first_pass->bad.first_line,
		           first_pass->first_fault);
}

bool first_pass_finish(struct first_pass *first_pass, GError **error)
{
	if ((!first_pass->plan->settings.decimal && !find_marks(first_pass, error)) ||
	    !check_gaps(first_pass, error))
		return false;
	first_pass->is_newest_first = first_pass->has_fall && !first_pass->has_rise;
	report(first_pass);
	return true;
}
