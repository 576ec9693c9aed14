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
	for (const struct column *column = sheet->columns; column->header; column++)
		if (header_find_word(header_leaf(column->header).bytes, words).bytes)
			return true;
	return false;
}

/*
 * A count of rows, an id, a zone, and a time or a part of one are never series. But "DD" may be the
 * direction of the wind, and "HR" a heart rate.
 */
static bool is_series(const struct column *column)
{
	const char *header = column->header;
	enum time_name name = header_time_rank(header);

	for (enum time_part part = 0; part <= PART_MINUTE; part++)
		if (header_is_part(header, part) && !header_is(header, DOUBTFUL_PARTS "|dd|hr"))
			return false;
	return !header_ends_in(header, COUNTERS) &&
	       !header_find_word(header_leaf(header).bytes, "id").bytes &&
	       !g_strv_contains((const char *[]){"#", "No", "No.", NULL}, header) &&
	       !header_is_zone(header) && name != TIME_NAME_EXACT &&
	       !(name && column->form >= FORM_EPOCH);
}

/* A "value" is taken even if it is blank or holds text, so that the error names a bad cell. */
static unsigned rank_column(const struct plan *plan, const struct column *column)
{
	const struct sheet *sheet = plan->sheet;
	enum value_name name = header_value_rank(column->header);
	const char *leaf = header_leaf(column->header).bytes;

	if (!plan_has_spare(plan, column) && (column->kind || name != VALUE_NAME_PLAIN))
		return RANK_NONE;
	if (column->kind != CELL_NUMBER)
		return plan->item->len && header_is(column->header, "value") ? RANK_LETTER
		                                                             : RANK_ANY;
	if (name != VALUE_NAME_CLOSE && is_a_close(column) && has_word(sheet, "open|high"))
		return 2 * VALUE_NAME_CLOSE + 1;
	/* With no item column, a "state" and a "value" are series like any other. */
	if (name &&
	    (name != VALUE_NAME_PLAIN || plan->item->len || !sheet_has_header(sheet, "state")))
		return 2 * name;
	if ((!strcmp(leaf, "c") && sheet_has_header(sheet, "o") && sheet_has_header(sheet, "h")) ||
	    (!strcmp(leaf, "p") && sheet->is_json && sheet_has_header(sheet, "q|s")) ||
	    (!strcmp(leaf, "rate") && sheet_has_header(sheet, "pair")))
		return RANK_LETTER;
	if (column->is_named)
		return is_series(column) ? RANK_SERIES : RANK_ANY;
	return sheet->header_line ? RANK_ANY : RANK_UNNAMED;
}

static bool has_times_along_header(const struct sheet *sheet)
{
	size_t count = 0;

	for (const struct column *column = sheet->columns; column->header; column++)
		count += cell_kind(span_of(column->header)) >= CELL_DATE ||
		         header_is(column->header, "jan|january|feb|february");
	return count > 1;
}

static bool choose_columns(struct plan *plan, GError **error)
{
	unsigned best = RANK_ANY;

	if (has_times_along_header(plan->sheet))
		return plan_ask(plan, "value", error,
		                "times run along the header, so the table needs transposing, "
		                "unless they are items");
	for (struct column *column = plan->sheet->columns; column->header; column++) {
		unsigned rank = rank_column(plan, column);

		if (rank < best)
			plan_put_back(plan->values, 0);
		if (rank <= best)
			plan_take(plan->values, column);
		best = MIN(best, rank);
	}
	return best <= RANK_SERIES || plan->values->len == 1 ||
	       plan_ask(plan, "value", error,
	                best == RANK_UNNAMED ? "several columns could be the value"
	                                     : "no column evidently holds numbers");
}

/* "AAPL" from "AAPL.Close" or "Close_AAPL", or else the other name. */
static char *series_in_header(const char *header, const char *otherwise)
{
	static const char edges[] = " ._-/:()[]',";
	struct span word = header_find_word(header, "close|price|bid|value");

	if (!word.bytes || g_regex_match_simple("(^|\\.)\\d\\w?\\. ", header, G_REGEX_RAW, 0))
		return g_strdup(otherwise);
	struct span rest = word.bytes > header ? span_between(header, word.bytes)
	                                       : span_of(word.bytes + word.length);
	const char *start = rest.bytes + MIN(strspn(rest.bytes, edges), rest.length);
	const char *end = rest.bytes + rest.length;

	while (end > start && strchr(edges, end[-1]))
		end--;
	return end > start ? text_copy(span_between(start, end)) : g_strdup(otherwise);
}

static char *name_alone(const struct plan *plan, const struct column *column)
{
	if (plan->item->len)
		return g_strdup("");
	if (plan->settings.name || column->ticker)
		return g_strdup(plan->settings.name ? plan->settings.name : column->ticker);
	if (column->is_named && !header_is_generic(column->header))
		return g_strdup(column->header);
	bool has_series =
		!plan->sheet->is_json && header_leaf(column->header).bytes != column->header;

	return has_series ? series_in_header(column->header, plan->sheet->stem)
	                  : g_strdup(plan->sheet->stem);
}

/* `is_one_kind` says that all the columns hold the same figure, each for another item. */
static char *name_among_many(const struct plan *plan, const struct column *column, bool is_one_kind)
{
	if (column->ticker)
		return g_strconcat(column->ticker, is_one_kind ? NULL : ".", column->header, NULL);
	if (!column->header[0])
		return g_strdup_printf("%s.%zu", plan->sheet->stem, column->number);
	return is_one_kind ? series_in_header(column->header, column->header)
	                   : g_strdup(column->header);
}

/* Takes over the name. */
static char *put_under(const char *stem, char *name)
{
	g_autofree char *own = name;

	return g_strconcat(stem, strcmp(own, stem) != 0 ? "." : NULL, own, NULL);
}

static bool are_one_kind(const struct column *a, const struct column *b)
{
	enum value_name rank = header_value_rank(a->header);

	return a->ticker ? !strcmp(a->header, b->header)
	                 : (rank && header_value_rank(b->header) == rank) || is_a_close(b);
}

bool plan_values(struct plan *plan, GError **error)
{
	g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
	const GPtrArray *values = plan->values;
	bool is_one_kind = true;

	if (values->len == 0 && !choose_columns(plan, error))
		return false;
	for (guint i = 0; is_one_kind && i < values->len; i++)
		is_one_kind = are_one_kind(column_at(values, 0), column_at(values, i));
	for (guint i = 0; i < values->len; i++) {
		char *name = values->len == 1
		                     ? name_alone(plan, column_at(values, 0))
		                     : name_among_many(plan, column_at(values, i), is_one_kind);

		if (plan->settings.files == FILES_APART && plan->item->len == 0)
			name = put_under(plan->sheet->stem, name);
		g_ptr_array_add(plan->names, name);
		if (!g_hash_table_add(taken, name))
			return error_set(error,
			                 "%s: two columns are called %s; rename one, or pass "
			                 "--value with the numbers of those to take",
			                 plan->sheet->name, quote(name).text);
	}
	return true;
}
