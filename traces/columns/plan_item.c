/* Finds the columns that tell the items of a long table apart. */
#include "common/text.h"
#include "formats/headers.h"
#include "traces/columns/plan.h"

/* Headers of columns that tell apart several figures of one thing. */
#define FIELDS "field|metric|variable|parameter|signal|channel|sensor|attribute"
/* Of those whose items may be numbers, besides ids. */
#define NUMBERED "item|symbol|ticker|code|sensor|channel|device|station|stn|siteno|node"
/* Words in headers of text about a row, which names no item. */
#define REMARKS                                                                              \
	"side|status|state|type|unit|units|note|notes|comment|remark|quality|flag|flags|"    \
	"condition|cond|exchange|ex|day|weekday|month|event|e|zone|tz|timezone|result|mode|" \
	"direction"

enum { MOST_TRIALS = 20, WATCHED_ROWS = 2000, FEWEST_CLASHES = 2 };

static bool is_id(const struct column *column)
{
	return g_regex_match_simple("(?<!b|m)id\\W*$", column->header,
	                            G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* In a table of stock prices, "series" is a class of share, which many companies have in common. */
static bool is_free(const struct plan *plan, const struct sheet *sheet, size_t place)
{
	return plan_is_free(plan, place) && !(header_is(sheet->columns[place].header, "series") &&
	                                      sheet_has_header(sheet, "close|closeprice"));
}

/* Whether it could name items, whatever its header: text in nearly every row, or ids. */
static bool is_label(const struct plan *plan, const struct sheet *sheet, size_t place)
{
	const struct column *column = &sheet->columns[place];

	return is_free(plan, sheet, place) && column->is_full &&
	       !header_find_word(column->header, REMARKS).bytes &&
	       (is_id(column) ? column->repeats && !column->marks : column->kind == CELL_TEXT);
}

/* How well its header says that it names items. Around the rows of JSON, a "code" is a status. */
static enum item_name rank_column(const struct plan *plan, const struct sheet *sheet, size_t place)
{
	const struct column *column = &sheet->columns[place];
	enum item_name rank = is_free(plan, sheet, place) ? header_item_rank(column->header) : 0;
	bool is_fit = column->kind == CELL_TEXT;

	if (!plan_has_in_rows(plan, sheet, column))
		is_fit &= rank != ITEM_NAME_VAGUE && !header_is(column->header, "code") &&
		          column_holds(column, plan_first(sheet, plan->time));
	else if (rank == ITEM_NAME_VAGUE)
		is_fit &= column->repeats || sheet->is_json;
	else if (text_is_digits(span_of(column_first(column))) && column->kind == CELL_NUMBER)
		is_fit = !column->marks && sheet->width > plan->time->len + 1 &&
		         (is_id(column) || header_ends_in(column->header, NUMBERED));
	else /* A ticker such as "ON" reads as a number. */
		is_fit |= rank == ITEM_NAME_WHOLE && g_ascii_isupper(*column_first(column));
	return is_fit ? rank : ITEM_NAME_NONE;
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

/* A place goes in front and a field behind, "boiler.temp". A company may change its "name". */
static void add_qualifiers(struct plan *plan, const struct sheet *sheet, enum item_name best)
{
	const struct column *first = plan_first(sheet, plan->item);

	for (size_t i = 0; i < sheet->width; i++) {
		const struct column *column = &sheet->columns[i];
		enum item_name rank = rank_column(plan, sheet, i);
		bool is_field = header_ends_in(column->header, FIELDS);
		/* InfluxDB puts a point's tags after its "_field". */
		bool is_tag = header_is(column->header, "id|index|tags")
		                      ? column->repeats
		                      : column > first && !strcmp(first->header, "_field");
		bool may_split = best == ITEM_NAME_WHOLE
		                         ? rank == ITEM_NAME_WHERE || (rank && is_field)
		                         : rank || (is_tag && plan_is_free(plan, i));

		if (may_split && splits_an_item(plan, sheet, i))
			g_array_insert_val(plan->item, plan->item->len - !is_field, i);
	}
}

/* Adds the labels that tell the rows of one time apart, provided that they do so for nearly all. */
static void add_by_clashes(struct plan *plan, const struct sheet *sheet)
{
	const guint chosen = plan->item->len;
	size_t clashes = SIZE_MAX, trials = 0;

	for (size_t i = 0; i < sheet->width && clashes && trials < MOST_TRIALS; i++) {
		if (!is_label(plan, sheet, i) ||
		    (trials++ == 0 && !(clashes = count_clashes(plan, sheet))))
			continue;
		size_t before = clashes;

		columns_add(plan->item, i);
		clashes = count_clashes(plan, sheet);
		g_array_set_size(plan->item, plan->item->len - (clashes == before));
	}
	if (clashes)
		g_array_set_size(plan->item, chosen);
}

/* A label in front of the numbers may be the item, like a contract, or not, like the weather. */
static bool choose_by_place(struct plan *plan, const struct sheet *sheet, GError **error)
{
	const bool is_alone = sheet->width == plan->time->len + 2;
	size_t place = 0;

	for (; place < sheet->width; place++) {
		const struct column *column = &sheet->columns[place];

		if (!columns_have(plan->time, place) && plan_has_in_rows(plan, sheet, column) &&
		    (is_label(plan, sheet, place) ? is_alone || column->repeats
		                                  : column->kind == CELL_NUMBER))
			break;
	}
	bool is_found = place < sheet->width && is_label(plan, sheet, place);

	if (is_found && (is_alone || !splits_an_item(plan, sheet, place)))
		columns_add(plan->item, place);
	add_by_clashes(plan, sheet);
	return !is_found || plan->item->len > 0 ||
	       plan_ask(sheet, "item", error,
	                "%s may name the items (if no column does, pass --item '')",
	                sheet_label(sheet, place).text);
}

bool plan_item(struct plan *plan, const struct sheet *sheet, GError **error)
{
	for (enum item_name rank = ITEM_NAME_WHOLE; rank <= ITEM_NAME_VAGUE; rank++) {
		for (size_t i = 0; i < sheet->width; i++) {
			if (rank_column(plan, sheet, i) != rank)
				continue;
			columns_add(plan->item, i);
			add_qualifiers(plan, sheet, rank);
			if (rank != ITEM_NAME_WHOLE)
				add_by_clashes(plan, sheet);
			return true;
		}
	}
	return choose_by_place(plan, sheet, error);
}

bool plan_check_item(const struct plan *plan, const struct sheet *sheet,
                     const struct trace_settings *settings, GError **error)
{
	const struct column *value = plan_first(sheet, plan->values);
	bool is_settled = settings->time || sheet->width <= plan->time->len + plan->item->len + 1;

	for (size_t i = 0; !settings->item && i < sheet->width; i++)
		is_settled &= !is_label(plan, sheet, i);
	/* One symbol can trade several times in an instant. */
	if (is_settled ||
	    (plan_has_clock(plan, sheet) &&
	     (!value->is_named || sheet_has_header(sheet, "symbol|ticker|pair") ||
	      (header_is_generic(value->header) &&
	       header_value_rank(value->header) != VALUE_NAME_PLAIN))) ||
	    count_clashes(plan, sheet) < FEWEST_CLASHES)
		return true;
	return plan_ask(sheet, "item", error,
	                "an item has several values for one time (if that is right, name the "
	                "columns with both --time and --item, which may be '')");
}
