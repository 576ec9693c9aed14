/* Finds the columns that tell the items of a long table apart. */
#include "common/text.h"
#include "formats/headers.h"
#include "traces/columns/plan.h"

enum { MOST_TRIALS = 100 };

static size_t count_of_kind(const struct sheet *sheet, const GArray *columns, enum cell_kind kind)
{
	size_t count = 0;

	for (guint i = 0; i < columns->len; i++)
		count += sheet->columns[column_at(columns, i)].kind == kind;
	return count;
}

static bool holds_only_digits(const struct column *column)
{
	for (guint i = 0; i < column->sample->len; i++)
		if (!text_is_digits(span_of(column->sample->pdata[i])))
			return false;
	return true;
}

/* In a table of stock prices, "series" is a class of share, which many companies have in common. */
static bool is_share_class(const struct sheet *sheet, const struct column *column)
{
	return header_is(column->header, "series") && sheet_has_header(sheet, "close|closeprice");
}

/* `has_spare_number` says whether values are left if a column of numbers names the items. */
static enum item_name rank_column(const struct column *column, bool has_spare_number)
{
	enum item_name rank = header_item_rank(column->header);
	/* A ticker such as "ON" reads as a number, so the kind of the column is not enough. */
	bool is_ticker =
		rank == ITEM_NAME_WHOLE && g_ascii_isupper(*(const char *)column->sample->pdata[0]);
	bool is_numbered = has_spare_number && header_numbers_items(column->header) &&
	                   holds_only_digits(column);

	return column->kind == CELL_TEXT || is_ticker || is_numbered ? rank : ITEM_NAME_NONE;
}

static bool repeats_a_text(const struct column *column)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < column->sample->len; i++)
		g_hash_table_add(seen, column->sample->pdata[i]);
	return 2 * g_hash_table_size(seen) <= column->sample->len;
}

static bool is_always_filled(const struct column *column)
{
	size_t blanks = 0;

	for (guint i = 0; i < column->sample->len; i++)
		blanks += cell_kind(span_of(column->sample->pdata[i])) == CELL_BLANK;
	return 10 * blanks <= column->sample->len;
}

static bool could_be_label(const struct sheet *sheet, const struct column *column)
{
	if (!is_always_filled(column) || header_is_remark(column->header) ||
	    is_share_class(sheet, column))
		return false;
	if (header_is_identifier(column->header))
		return repeats_a_text(column) &&
		       (column->kind == CELL_TEXT || holds_only_digits(column));
	return column->kind == CELL_TEXT;
}

static size_t place_of_first_number(const struct plan *plan, const struct sheet *sheet,
                                    const GArray *unused)
{
	size_t first = plan->values->len > 0 ? column_at(plan->values, 0) : sheet->width;

	for (guint i = 0; i < unused->len; i++)
		if (sheet->columns[column_at(unused, i)].kind == CELL_NUMBER)
			return MIN(first, column_at(unused, i));
	return first;
}

/*
 * If no header says which column has the items, take a column of text that is before the numbers.
 */
static void choose_by_place(struct plan *plan, const struct sheet *sheet, const GArray *unused)
{
	const size_t numbers = place_of_first_number(plan, sheet, unused);

	for (guint i = 0; i < unused->len && plan->item->len == 0; i++) {
		size_t place = column_at(unused, i);
		const struct column *column = &sheet->columns[place];

		if (could_be_label(sheet, column) && place < numbers &&
		    (unused->len <= 2 || repeats_a_text(column)))
			columns_add(plan->item, place);
	}
}

/* How many of the first rows have the time and the item of an earlier one. */
static size_t count_duplicates(const struct plan *plan, const struct sheet *sheet)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	const GArray *const parts[] = {plan->time, plan->item};
	guint rows = sheet->columns[0].sample->len;

	for (guint row = 0; row < rows; row++) {
		GString *key = g_string_new(NULL);

		for (size_t part = 0; part < G_N_ELEMENTS(parts); part++)
			for (guint i = 0; i < parts[part]->len; i++)
				g_string_append_printf(
					key, "%s\n",
					(char *)sheet->columns[column_at(parts[part], i)]
						.sample->pdata[row]);
		g_hash_table_add(seen, g_string_free(key, FALSE));
	}
	return rows - g_hash_table_size(seen);
}

/*
 * If many rows have the same time and item, adds columns of labels to the item, provided that they
 * tell nearly all of those rows apart.
 */
static void tell_duplicates_apart(struct plan *plan, const struct sheet *sheet)
{
	g_autoptr(GArray) unused = plan_unused(plan, sheet);
	const size_t numbers = place_of_first_number(plan, sheet, unused);
	const guint chosen = plan->item->len;
	const size_t at_first = count_duplicates(plan, sheet);
	size_t duplicates = at_first;

	if (4 * at_first < sheet->columns[0].sample->len)
		return;
	for (guint i = 0; i < MIN(unused->len, MOST_TRIALS) && duplicates > 0; i++) {
		size_t place = column_at(unused, i);
		const struct column *column = &sheet->columns[place];

		if (!could_be_label(sheet, column) || !(column->is_named || place < numbers))
			continue;
		columns_add(plan->item, place);
		size_t left = count_duplicates(plan, sheet);

		if (left == duplicates)
			g_array_set_size(plan->item, plan->item->len - 1);
		duplicates = left;
	}
	if (10 * duplicates > at_first)
		g_array_set_size(plan->item, chosen);
}

/* Whether the column has different values for one item, which is then really several series. */
static bool splits_an_item(const struct plan *plan, const struct sheet *sheet, size_t place)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autoptr(GString) buffer = g_string_new(NULL);
	struct table_row row;

	table_rewind(sheet->table);
	while (sheet_next(sheet, &row, NULL)) {
		struct span cell = table_cell(&row, place);
		g_autofree char *item = text_copy(plan_join(plan->item, &row, '.', buffer));
		const char *earlier = g_hash_table_lookup(seen, item);

		if (!*item || cell.length == 0 || row.cells[0].bytes[0] == '#')
			continue;
		if (earlier && !span_equals(span_of(earlier), cell))
			return true;
		if (!earlier)
			g_hash_table_insert(seen, g_steal_pointer(&item), text_copy(cell));
	}
	return false;
}

static bool may_qualify(const struct sheet *sheet, size_t first, size_t place)
{
	const struct column *column = &sheet->columns[place];
	enum item_name rank = rank_column(column, true);

	/* A company can change its "name" and keep its "symbol". */
	if (header_item_rank(sheet->columns[first].header) == ITEM_NAME_WHOLE)
		return rank == ITEM_NAME_WHERE || (rank && header_names_field(column->header));
	/* InfluxDB puts a point's tags after its "_field". */
	if (!strcmp(sheet->columns[first].header, "_field") && place > first)
		return true;
	if (header_is(column->header, "id|index"))
		return repeats_a_text(column);
	return (rank && rank != ITEM_NAME_VAGUE) ||
	       (column->kind == CELL_TEXT && header_is(column->header, "tags"));
}

/* Adds the columns that split an item: a place goes in front and a field behind, "boiler.temp". */
static void add_qualifiers(struct plan *plan, const struct sheet *sheet, const GArray *unused)
{
	size_t first = column_at(plan->item, 0);

	for (guint i = 0; i < unused->len; i++) {
		size_t place = column_at(unused, i);
		bool goes_behind = header_names_field(sheet->columns[place].header);

		if (place != first && may_qualify(sheet, first, place) &&
		    splits_an_item(plan, sheet, place))
			g_array_insert_val(plan->item, plan->item->len - !goes_behind, place);
	}
}

/* Returns the rank of the column that it took, if any. */
static enum item_name choose_by_header(struct plan *plan, const struct sheet *sheet,
                                       const GArray *unused)
{
	bool has_spare_number = plan->values->len + count_of_kind(sheet, unused, CELL_NUMBER) > 1;
	enum item_name best_rank = ITEM_NAME_NONE;
	size_t best = 0;

	for (guint i = 0; i < unused->len; i++) {
		const struct column *column = &sheet->columns[column_at(unused, i)];
		enum item_name rank = rank_column(column, has_spare_number);
		bool numbers_rows = rank == ITEM_NAME_VAGUE && !repeats_a_text(column) &&
		                    unused->len > 2 && !sheet->is_json;

		if (!rank || numbers_rows || is_share_class(sheet, column))
			continue;
		if (!best_rank || rank < best_rank ||
		    (rank == best_rank && sheet->columns[best].kind != CELL_TEXT &&
		     column->kind == CELL_TEXT)) {
			best = column_at(unused, i);
			best_rank = rank;
		}
	}
	if (best_rank)
		columns_add(plan->item, best);
	return best_rank;
}

void plan_item(struct plan *plan, const struct sheet *sheet)
{
	g_autoptr(GArray) unused = plan_unused(plan, sheet);
	enum item_name rank = choose_by_header(plan, sheet, unused);

	if (rank)
		add_qualifiers(plan, sheet, unused);
	else
		choose_by_place(plan, sheet, unused);
	/* One symbol can trade several times in an instant, so its duplicates are real. */
	if (rank != ITEM_NAME_WHOLE)
		tell_duplicates_apart(plan, sheet);
}
