/* Finds the columns of values, and names their items. */
#include "common/text.h"
#include "formats/headers.h"
#include "traces/columns/plan.h"

/* Headers of columns that only number the rows. */
#define COUNTERS "index|idx|unnamed0|row|record|recnbr|entryid|nr|seq|sequence|sample|table"

/* The lowest wins. A header's rank is twice its enum value_name, which leaves room between. */
enum { RANK_LETTER = 2 * VALUE_NAME_PLAIN + 1, RANK_SERIES, RANK_UNNAMED, RANK_ANY, RANK_NONE };

static bool is_a_close(const struct column *column)
{
	return header_find_word(header_leaf(column->header).bytes, "close").bytes &&
	       !header_time_rank(column->header) &&
	       !header_find_word(column->header, "adj|adjusted|prev|previous|ask").bytes;
}

static bool has_word(const struct sheet *sheet, const char *words)
{
	for (size_t i = 0; i < sheet->width; i++)
		if (header_find_word(header_leaf(sheet->columns[i].header).bytes, words).bytes)
			return true;
	return false;
}

/* A count of rows, an id, a zone, and a time or a part of one are never series. */
static bool is_series(const struct column *column)
{
	const char *header = column->header;
	enum time_name name = header_time_rank(header);

	for (enum time_part part = 0; part <= PART_MINUTE; part++)
		if (header_is_part(header, part) && !header_is(header, DOUBTFUL_PARTS))
			return false;
	return !header_ends_in(header, COUNTERS) &&
	       !header_find_word(header_leaf(header).bytes, "id").bytes &&
	       !g_strv_contains((const char *[]){"#", "No", "No.", NULL}, header) &&
	       !header_is_zone(header) && name != TIME_NAME_EXACT &&
	       !(name && column->form >= FORM_EPOCH);
}

/* A "value" is taken even if it holds text, so that the error names a bad cell. */
static unsigned rank_column(const struct plan *plan, const struct sheet *sheet,
                            const struct column *column)
{
	enum value_name name = header_value_rank(column->header);
	const char *leaf = header_leaf(column->header).bytes;

	if (column->kind != CELL_NUMBER)
		return plan->item->len && header_is(column->header, "value") ? RANK_LETTER
		       : column->kind                                        ? RANK_ANY
		                                                             : RANK_NONE;
	if (name != VALUE_NAME_CLOSE && is_a_close(column) && has_word(sheet, "open|high"))
		return 2 * VALUE_NAME_CLOSE + 1;
	/* With no item column, a "state" and a "value" are series like any other. */
	if (name &&
	    (name != VALUE_NAME_PLAIN || plan->item->len || !sheet_has_header(sheet, "state")))
		return 2 * name;
	if ((!strcmp(leaf, "c") && sheet_has_header(sheet, "o") && sheet_has_header(sheet, "h")) ||
	    (!strcmp(leaf, "p") && sheet->is_json && sheet_has_header(sheet, "q|s")))
		return RANK_LETTER;
	if (column->is_named)
		return is_series(column) ? RANK_SERIES : RANK_ANY;
	return sheet->header_line ? RANK_ANY : RANK_UNNAMED;
}

static bool choose_columns(struct plan *plan, const struct sheet *sheet, GError **error)
{
	unsigned best = RANK_ANY;

	for (size_t i = 0; i < sheet->width; i++) {
		if (!plan_is_free(plan, i) || !plan_has_in_rows(plan, sheet, &sheet->columns[i]))
			continue;
		unsigned rank = rank_column(plan, sheet, &sheet->columns[i]);

		if (rank <= best)
			columns_add(rank < best ? g_array_set_size(plan->values, 0) : plan->values,
			            i);
		best = MIN(best, rank);
	}
	return best <= RANK_SERIES || plan->values->len == 1 ||
	       plan_ask(sheet, "value", error,
	                best == RANK_UNNAMED ? "several columns could be the value"
	                                     : "no column evidently holds numbers");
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

static char *name_alone(const struct sheet *sheet, const struct column *column,
                        const struct trace_settings *settings)
{
	if (settings->name || column->ticker)
		return g_strdup(settings->name ? settings->name : column->ticker);
	if (column->is_named && !header_is_generic(column->header))
		return g_strdup(column->header);
	char *series = sheet->is_json || header_leaf(column->header).bytes == column->header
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
		                  : !(rank && header_value_rank(column->header) == rank) &&
		                            !is_a_close(column))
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
