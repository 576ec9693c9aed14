/* Finds the columns of values, and names their items. */
#include "common/text.h"
#include "formats/headers.h"
#include "traces/columns/plan.h"

typedef bool column_test(const struct column *column, const void *detail);

static bool add_all(struct plan *plan, const struct sheet *sheet, const GArray *unused,
                    column_test *test, const void *detail)
{
	for (guint i = 0; i < unused->len; i++)
		if (test(&sheet->columns[column_at(unused, i)], detail))
			columns_add(plan->values, column_at(unused, i));
	return plan->values->len > 0;
}

static bool has_word(const struct column *column, const void *words)
{
	return column->kind == CELL_NUMBER &&
	       header_find_word(header_leaf(column->header).bytes, words).bytes;
}

static bool is_letter(const struct column *column, const void *letters)
{
	struct span leaf = header_leaf(column->header);

	return leaf.length == 1 && strchr(letters, leaf.bytes[0]);
}

static bool has_column(const struct sheet *sheet, column_test *test, const void *detail)
{
	for (size_t i = 0; i < sheet->width; i++)
		if (test(&sheet->columns[i], detail))
			return true;
	return false;
}

static bool has_rank(const struct column *column, const void *rank)
{
	return column->kind == CELL_NUMBER &&
	       header_value_rank(column->header) == *(const enum value_name *)rank;
}

static bool is_a_close(const struct column *column, const void *unused)
{
	(void)unused;
	return has_word(column, "close") && !header_time_rank(column->header) &&
	       !header_find_word(column->header, "adj|adjusted|prev|previous|ask").bytes;
}

static bool is_unnamed_number(const struct column *column, const void *unused)
{
	(void)unused;
	return column->kind == CELL_NUMBER && !column->is_named;
}

/* A count of rows, an id, and a time or a part of one are never series. */
static bool is_series(const struct column *column, const void *unused)
{
	enum time_name name = header_time_rank(column->header);

	(void)unused;
	for (enum time_part part = 0; part <= PART_MINUTE; part++)
		if (header_is_part(column->header, part) &&
		    !header_is(column->header, "mm|min|m|d|period"))
			return false;
	return column->kind == CELL_NUMBER && column->is_named &&
	       !header_is_counter(column->header) && !header_is_zone(column->header) &&
	       name != TIME_NAME_EXACT && !(name && column->form >= FORM_EPOCH);
}

/*
 * Takes the columns with the best header for a value. In a table that has a "state" but no item
 * column, "state" and "value" are series like any other.
 */
static bool choose_by_header(struct plan *plan, const struct sheet *sheet, const GArray *unused)
{
	for (enum value_name rank = VALUE_NAME_CLOSE; rank <= VALUE_NAME_PLAIN; rank++) {
		if (rank == VALUE_NAME_PLAIN && plan->item->len == 0 &&
		    sheet_has_header(sheet, "state"))
			return false;
		if (add_all(plan, sheet, unused, has_rank, &rank))
			return true;
		if (rank == VALUE_NAME_CLOSE && has_column(sheet, has_word, "open|high") &&
		    add_all(plan, sheet, unused, is_a_close, NULL))
			return true;
	}
	if (has_column(sheet, is_letter, "o") && has_column(sheet, is_letter, "h"))
		return add_all(plan, sheet, unused, is_letter, "c");
	if (sheet->is_json && has_column(sheet, is_letter, "qsS"))
		return add_all(plan, sheet, unused, is_letter, "p");
	return false;
}

static bool choose_columns(struct plan *plan, const struct sheet *sheet, GError **error)
{
	g_autoptr(GArray) unused = plan_unused(plan, sheet);

	if (choose_by_header(plan, sheet, unused))
		return true;
	/* Take a "value" column even if it holds text, so that the error names a bad cell. */
	for (size_t i = 0; plan->item->len > 0 && i < sheet->width; i++)
		if (header_is(sheet->columns[i].header, unused->len > 1 ? "value" : "value|state"))
			return columns_add(plan->values, i);
	if (!sheet->header_line && !plan_first(sheet, plan->time)->is_named &&
	    add_all(plan, sheet, unused, is_unnamed_number, NULL))
		return plan->values->len == 1 ||
		       plan_ask(sheet, "value", error, "several columns could be the value");
	if (add_all(plan, sheet, unused, is_series, NULL))
		return true;
	if (unused->len != 1)
		return plan_ask(sheet, "value", error, "no column evidently holds numbers");
	return columns_add(plan->values, column_at(unused, 0));
}

/* "AAPL" from "AAPL.Close" or "Close_AAPL", or else NULL. */
static char *series_in_header(const char *header)
{
	static const char edges[] = " ._-/:()[]',";
	struct span word = header_find_word(header, "close|price|bid|value");

	if (!word.bytes || g_regex_match_simple("(^|\\.)\\d\\w?\\. ", header, G_REGEX_RAW, 0))
		return NULL;
	struct span rest = word.bytes > header ? span_between(header, word.bytes)
	                                       : span_of(word.bytes + word.length);
	const char *start = rest.bytes + MIN(strspn(rest.bytes, edges), rest.length);
	const char *end = rest.bytes + rest.length;

	while (end > start && strchr(edges, end[-1]))
		end--;
	return end > start ? text_copy(span_between(start, end)) : NULL;
}

static bool is_plainly_generic(const char *header)
{
	return header_is_generic(header) && header_leaf(header).bytes == header;
}

static char *name_alone(const struct sheet *sheet, const struct column *column,
                        const struct trace_settings *settings)
{
	if (settings->name || column->ticker)
		return g_strdup(settings->name ? settings->name : column->ticker);
	if (column->is_named && !header_is_generic(column->header))
		return g_strdup(column->header);
	char *series = sheet->is_json || is_plainly_generic(column->header)
	                       ? NULL
	                       : series_in_header(column->header);

	return series ? series : g_strdup(sheet->stem);
}

/* `is_one_kind` says that all the columns hold the same figure, each for another item. */
static char *name_among_many(const struct sheet *sheet, size_t place, bool is_one_kind)
{
	const struct column *column = &sheet->columns[place];
	char *series = is_one_kind ? series_in_header(column->header) : NULL;

	if (column->ticker) {
		g_free(series);
		return g_strconcat(column->ticker, is_one_kind ? NULL : ".", column->header, NULL);
	}
	if (!column->header[0])
		return g_strdup_printf("%s.%zu", sheet->stem, place + 1);
	return series ? series : g_strdup(column->header);
}

static bool are_one_kind(const struct plan *plan, const struct sheet *sheet)
{
	const struct column *first = plan_first(sheet, plan->values);
	enum value_name rank = header_value_rank(first->header);

	for (guint i = 0; i < plan->values->len; i++) {
		const struct column *column = &sheet->columns[column_at(plan->values, i)];

		if (first->ticker ? strcmp(column->header, first->header) != 0
		                  : !(rank && has_rank(column, &rank)) && !is_a_close(column, NULL))
			return false;
	}
	return true;
}

static bool name_values(struct plan *plan, const struct sheet *sheet,
                        const struct trace_settings *settings, GError **error)
{
	g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
	bool is_one_kind = are_one_kind(plan, sheet);

	if (plan->values->len == 1) {
		g_ptr_array_add(plan->names,
		                plan->item->len ? g_strdup("")
		                                : name_alone(sheet, plan_first(sheet, plan->values),
		                                             settings));
		return true;
	}
	for (guint i = 0; i < plan->values->len; i++) {
		char *name = name_among_many(sheet, column_at(plan->values, i), is_one_kind);

		g_ptr_array_add(plan->names, name);
		if (!g_hash_table_add(taken, name))
			return error_set(
				error,
				"%s: two columns are called %s; rename one, or pass --value with "
				"the numbers of those to take",
				sheet->name, quote(name).text);
	}
	return true;
}

bool plan_values(struct plan *plan, const struct sheet *sheet,
                 const struct trace_settings *settings, GError **error)
{
	return (plan->values->len > 0 || choose_columns(plan, sheet, error)) &&
	       name_values(plan, sheet, settings, error);
}
