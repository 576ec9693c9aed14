/* Finds the columns that tell the items of a long table apart. */
#include "common/text.h"
#include "formats/headers.h"
#include "traces/columns/plan.h"

enum { MOST_TRIALS = 20, WATCHED_ROWS = 2000, FEWEST_CLASHES = 2 };

static guint count_distinct(const struct column *column)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < column->sample->len; i++)
		g_hash_table_add(seen, column->sample->pdata[i]);
	return g_hash_table_size(seen);
}

static bool repeats(const struct column *column)
{
	return 2 * count_distinct(column) <= column->sample->len;
}

/* Whether it could name items, whatever its header: text in nearly every row, or ids that repeat.
 */
static bool is_label(const struct sheet *sheet, const struct column *column)
{
	size_t blanks = 0;

	for (guint i = 0; i < column->sample->len; i++)
		blanks += cell_kind(span_of(column->sample->pdata[i])) == CELL_BLANK;
	/* In a table of stock prices, "series" is a class of share. */
	if (10 * blanks > column->sample->len || header_is_remark(column->header) ||
	    (header_is(column->header, "series") && sheet_has_header(sheet, "close|closeprice")))
		return false;
	if (header_is_identifier(column->header))
		return repeats(column) &&
		       (column->kind == CELL_TEXT || text_is_digits(span_of(column_first(column))));
	return column->kind == CELL_TEXT;
}

/* How well its header says that it names items. Around the rows of JSON, a "code" is a status. */
static enum item_name rank_column(const struct plan *plan, const struct sheet *sheet, size_t place)
{
	const struct column *column = &sheet->columns[place];
	enum item_name rank = plan_is_free(plan, place) ? header_item_rank(column->header) : 0;
	const char *first = column_first(column);
	size_t numbers = 0;

	if (!rank || !plan_has_in_rows(plan, sheet, column))
		return rank < ITEM_NAME_VAGUE && column->kind == CELL_TEXT &&
		                       !header_is(column->header, "code") &&
		                       column_holds(column, plan_first(sheet, plan->time))
		               ? rank
		               : 0;
	/* A ticker such as "ON" reads as a number. */
	if (rank == ITEM_NAME_WHOLE && g_ascii_isupper(*first))
		return rank;
	if (column->kind == CELL_TEXT)
		return (rank != ITEM_NAME_VAGUE || repeats(column) || sheet->is_json ||
		        sheet->width == 3) &&
		                       (!header_is(column->header, "series") ||
		                        is_label(sheet, column))
		               ? rank
		               : 0;
	for (size_t i = 0; i < sheet->width; i++)
		numbers += sheet->columns[i].kind == CELL_NUMBER && !columns_have(plan->time, i);
	return numbers > 1 && header_numbers_items(column->header) && column->is_plain &&
	                       !column->marks && text_is_digits(span_of(first))
	               ? rank
	               : 0;
}

/* Whether the column has different values for one item, which is then really several series. */
static bool splits_an_item(const struct plan *plan, const struct sheet *sheet, size_t place)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autoptr(GString) buffer = g_string_new(NULL);
	struct table_row row;

	for (table_rewind(sheet->table); sheet_next(sheet, &row, NULL);) {
		struct span cell = table_cell(&row, place);
		g_autofree char *item = text_copy(plan_join(plan->item, &row, '.', buffer));
		const char *earlier = g_hash_table_lookup(seen, item);

		if (cell.length == 0 || row.cells[0].bytes[0] == '#' ||
		    span_equals(cell, span_of(sheet->columns[place].header)))
			continue;
		if (earlier && !span_equals(span_of(earlier), cell))
			return true;
		if (!earlier)
			g_hash_table_insert(seen, g_steal_pointer(&item), text_copy(cell));
	}
	return false;
}

/*
 * How many rows, anywhere in the file, have the time and the item of one of the first rows. It is
 * 0 if they are few, as when the clocks go back.
 */
static size_t count_clashes(const struct plan *plan, const struct sheet *sheet)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GString) key = g_string_new(NULL), buffer = g_string_new(NULL);
	size_t clashes = 0;
	struct table_row row;

	for (table_rewind(sheet->table); sheet_next(sheet, &row, NULL);) {
		struct span item = plan_join(plan->item, &row, '.', buffer);

		if (plan_join_several(plan->time, &row, ' ', key).length == 0)
			continue;
		g_string_append_len(g_string_append_c(key, '\n'), item.bytes, (gssize)item.length);
		if (g_hash_table_contains(seen, key->str))
			clashes++;
		else if (g_hash_table_size(seen) < WATCHED_ROWS)
			g_hash_table_add(seen, g_strdup(key->str));
	}
	return 3 * clashes >= g_hash_table_size(seen) ? clashes : 0;
}

/* A place goes in front and a field behind: "boiler.temp". */
static void add_to_name(struct plan *plan, const struct sheet *sheet, size_t place)
{
	guint at = plan->item->len;
	const char *header = sheet->columns[place].header;

	if (at > 0 && !header_names_field(header) &&
	    (header_item_rank(header) ||
	     header_names_field(sheet->columns[column_at(plan->item, at - 1)].header)))
		at--;
	g_array_insert_val(plan->item, at, place);
}

/* A company can change its "name" and keep its "symbol". */
static bool may_qualify(const struct plan *plan, const struct sheet *sheet, size_t place,
                        enum item_name best)
{
	const struct column *column = &sheet->columns[place];
	enum item_name rank = rank_column(plan, sheet, place);

	if (best == ITEM_NAME_WHOLE)
		return rank == ITEM_NAME_WHERE || (rank && header_names_field(column->header));
	return (rank && rank != ITEM_NAME_VAGUE) ||
	       (plan_is_free(plan, place) && header_is(column->header, "id|index|tags") &&
	        repeats(column));
}

/* Takes the column with the best header, and each other such column that splits its items. */
static enum item_name choose_by_header(struct plan *plan, const struct sheet *sheet)
{
	enum item_name best = ITEM_NAME_NONE;

	while (plan->item->len == 0 && best++ < ITEM_NAME_VAGUE)
		for (size_t i = 0; plan->item->len == 0 && i < sheet->width; i++)
			if (rank_column(plan, sheet, i) == best)
				columns_add(plan->item, i);
	for (size_t i = 0; plan->item->len > 0 && i < sheet->width; i++)
		if (may_qualify(plan, sheet, i, best) && splits_an_item(plan, sheet, i))
			add_to_name(plan, sheet, i);
	return best;
}

/* Adds the labels that tell clashing rows apart, provided that they do so for nearly all. */
static void choose_by_clashes(struct plan *plan, const struct sheet *sheet)
{
	g_autoptr(GArray) before = g_array_copy(plan->item);
	size_t at_first = SIZE_MAX, clashes = SIZE_MAX;

	for (size_t i = 0, trials = 0; i < sheet->width && clashes && trials < MOST_TRIALS; i++) {
		if (!plan_is_free(plan, i) || !is_label(sheet, &sheet->columns[i]))
			continue;
		if (trials++ == 0 && !(at_first = clashes = count_clashes(plan, sheet)))
			return;
		columns_add(plan->item, i);
		size_t left = count_clashes(plan, sheet);

		g_array_set_size(plan->item, plan->item->len - 1);
		if (left < clashes)
			add_to_name(plan, sheet, i);
		clashes = left;
	}
	if (clashes > at_first / 10)
		g_array_append_vals(g_array_set_size(plan->item, 0), before->data, before->len);
}

/* A label in front of the numbers may be the item, like a contract, or not, like the weather. */
static bool choose_by_place(struct plan *plan, const struct sheet *sheet, GError **error)
{
	bool is_past_numbers = false, is_alone = sheet->width == plan->time->len + 2;

	for (size_t i = 0; i < sheet->width && (is_alone || !is_past_numbers); i++) {
		const struct column *column = &sheet->columns[i];

		if (columns_have(plan->time, i) || !plan_has_in_rows(plan, sheet, column))
			continue;
		if (!plan_is_free(plan, i) || !is_label(sheet, column) ||
		    !(repeats(column) || (is_alone && !is_past_numbers))) {
			is_past_numbers |= column->kind == CELL_NUMBER;
			continue;
		}
		if (is_alone ? !is_past_numbers : !splits_an_item(plan, sheet, i))
			return columns_add(plan->item, i);
		if (splits_an_item(plan, sheet, i))
			return error_set(error,
			                 "%s: %s may name the items; pass --item with it if so, or "
			                 "--item '' if no column does",
			                 sheet->name, sheet_label(sheet, i).text);
	}
	return true;
}

bool plan_item(struct plan *plan, const struct sheet *sheet, GError **error)
{
	/* One symbol can trade several times in an instant, so its clashes are real. */
	if (choose_by_header(plan, sheet) != ITEM_NAME_WHOLE)
		choose_by_clashes(plan, sheet);
	return plan->item->len > 0 || choose_by_place(plan, sheet, error);
}

bool plan_check_item(const struct plan *plan, const struct sheet *sheet, GError **error)
{
	const struct column *value = plan_first(sheet, plan->values);
	bool has_clock = plan_has_clock(plan, sheet);
	bool may_be_ticks = !value->is_named || sheet_has_header(sheet, "symbol|ticker|pair") ||
	                    (header_is_generic(value->header) &&
	                     header_value_rank(value->header) != VALUE_NAME_PLAIN);

	if (sheet->width <= plan->time->len + plan->item->len + 1 || (may_be_ticks && has_clock) ||
	    count_clashes(plan, sheet) < FEWEST_CLASHES)
		return true;
	return plan_ask(sheet, "item", error,
	                "an item has several values for one %s; if that is right, or a part of the "
	                "time was missed, "
	                "pass --time, and otherwise say what tells them apart",
	                has_clock ? "time" : "date");
}
