/* Finds the columns that tell the items of a long table apart. */
#include "common/text.h"
#include "formats/headers.h"
#include "traces/columns/plan.h"

/* Headers of columns that tell apart several figures of one thing. */
#define FIELDS "field|metric|variable|parameter|signal|channel|sensor|attribute"
/* Headers of columns whose items may be numbers, as those of ids may. */
#define NUMBERED "item|symbol|ticker|code|sensor|channel|device|station|stn|siteno|node"
/* Words in headers of text about a row, which names no item. */
#define REMARKS                                                                              \
	"side|status|state|type|unit|units|note|notes|comment|remark|quality|flag|flags|"    \
	"condition|cond|exchange|ex|day|weekday|month|event|e|zone|tz|timezone|result|mode|" \
	"direction"

enum { MOST_TRIALS = 20, WATCHED_ROWS = 2000 };

static bool is_id(const struct column *column)
{
	g_autofree char *key = header_key(span_of(column->header));

	return g_str_has_suffix(key, "id") && !header_is_generic(column->header);
}

/* In a table of stock prices, "series" is a class of share, which many companies have in common. */
static bool is_free(const struct plan *plan, const struct column *column)
{
	return !column->is_taken && !(header_is(column->header, "series") &&
	                              sheet_has_header(plan->sheet, "close|closeprice"));
}

/* Whether a column could name items, whatever its header: text in nearly every row, or ids. */
static bool is_label(const struct plan *plan, const struct column *column)
{
	return is_free(plan, column) && column->is_full &&
	       !header_find_word(column->header, REMARKS).bytes &&
	       (is_id(column) ? column->repeats && !column->marks : column->kind == CELL_TEXT);
}

/* How well a column's header says that it names items. Around JSON rows, "code" is a status. */
static enum item_name rank_column(const struct plan *plan, const struct column *column)
{
	enum item_name rank = is_free(plan, column) ? header_item_rank(column->header) : 0;
	bool is_fit = column->kind == CELL_TEXT;

	if (!plan_has_spare(plan, column))
		is_fit &= rank != ITEM_NAME_VAGUE && !header_is(column->header, "code") &&
		          column_holds(column, column_at(plan->time, 0));
	else if (rank == ITEM_NAME_VAGUE)
		is_fit &= column->repeats || plan->sheet->is_json;
	else if (column->kind == CELL_NUMBER && text_is_digits(span_of(column->first)))
		is_fit = !column->marks && plan->sheet->width > plan->time->len + 1 &&
		         (is_id(column) || header_ends_in(column->header, NUMBERED));
	else /* A ticker such as "ON" reads as a number. */
		is_fit |= rank == ITEM_NAME_WHOLE && g_ascii_isupper(*column->first);
	return is_fit ? rank : ITEM_NAME_NONE;
}

/*
 * Counts the rows, anywhere in the file, that have the item of one of the first rows, and either
 * its time too or, if a `label` is given, another label. A few of one time do not count, as the
 * clocks may have gone back or a last row be repeated, unless the table has items and bare dates.
 */
static size_t count_clashes(const struct plan *plan, const struct column *label)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autoptr(GString) key = g_string_new(NULL), buffer = g_string_new(NULL);
	size_t clashes = 0;
	struct table_row row;

	for (table_rewind(plan->sheet->table); sheet_next(plan->sheet, &row, NULL);) {
		struct span cell = label ? table_cell(&row, label->place)
		                         : plan_join(plan->time, &row, ' ', buffer);

		if (cell.length == 0 || (label && (row.cells->bytes[0] == '#' ||
		                                   span_equals(cell, span_of(label->header)))))
			continue;
		plan_join_several(plan->item, &row, '.', key);
		g_string_append_len(g_string_append_c(key, '\n'), cell.bytes,
		                    label ? 0 : (gssize)cell.length);
		const char *earlier = g_hash_table_lookup(seen, key->str);

		clashes += earlier && !(label && span_equals(span_of(earlier), cell));
		if (!earlier && g_hash_table_size(seen) < WATCHED_ROWS)
			g_hash_table_insert(seen, g_strdup(key->str), text_copy(cell));
	}
	bool is_strict = label || (plan->item->len > 0 && !plan_has_clock(plan));

	return is_strict || 3 * clashes >= g_hash_table_size(seen) ? clashes : 0;
}

/* A place goes in front and a field behind, "boiler.temp". A company may change its "name". */
static void take_qualifiers(struct plan *plan, const struct column *best, bool is_whole)
{
	for (struct column *column = plan->sheet->columns; column->header; column++) {
		enum item_name rank = rank_column(plan, column);
		bool is_field = header_ends_in(column->header, FIELDS);
		/* InfluxDB puts a point's tags after its "_field". */
		bool is_tag = header_is(column->header, "id|index|tags")
		                      ? column->repeats
		                      : column > best && !strcmp(best->header, "_field");

		if ((is_whole ? rank == ITEM_NAME_WHERE || (rank && is_field)
		              : rank || (is_tag && !column->is_taken)) &&
		    count_clashes(plan, column)) {
			g_ptr_array_insert(plan->item, (gint)plan->item->len - !is_field, column);
			column->is_taken = true;
		}
	}
}

/* Takes the labels that tell apart the rows of one time, if they do so for nearly all rows. */
static void take_by_clashes(struct plan *plan)
{
	const guint chosen = plan->item->len;
	size_t clashes = SIZE_MAX, trials = 0;

	for (struct column *column = plan->sheet->columns;
	     column->header && clashes && trials < MOST_TRIALS; column++) {
		if (!is_label(plan, column) ||
		    (trials++ == 0 && !(clashes = count_clashes(plan, NULL))))
			continue;
		size_t before = clashes;

		plan_take(plan->item, column);
		clashes = count_clashes(plan, NULL);
		plan_put_back(plan->item, plan->item->len - (clashes == before));
	}
	plan_put_back(plan->item, clashes ? chosen : plan->item->len);
}

/* A label in front of the numbers may be the item, like a contract, or not, like the weather. */
static bool take_by_place(struct plan *plan, GError **error)
{
	const bool is_alone = plan->sheet->width == plan->time->len + 2;
	struct column *label = NULL;

	for (struct column *column = plan->sheet->columns; column->header && !label; column++) {
		if (is_label(plan, column) && plan_has_spare(plan, column) &&
		    (is_alone || column->repeats))
			label = column;
		else if (column->kind == CELL_NUMBER &&
		         column_holds(column_at(plan->time, 0), column) &&
		         !g_ptr_array_find(plan->time, column, NULL))
			break;
	}
	if (label && (is_alone || !count_clashes(plan, label)))
		plan_take(plan->item, label);
	take_by_clashes(plan);
	return !label || plan->item->len > 0 ||
	       plan_ask(plan, "item", error,
	                "%s may name the items (if no column does, pass --item '')",
	                column_label(label).text);
}

bool plan_item(struct plan *plan, GError **error)
{
	struct column *best = NULL;

	for (struct column *column = plan->sheet->columns; column->header; column++)
		if (rank_column(plan, column) &&
		    (!best || rank_column(plan, column) < rank_column(plan, best)))
			best = column;
	if (!best)
		return take_by_place(plan, error);
	bool is_whole = rank_column(plan, best) == ITEM_NAME_WHOLE;

	plan_take(plan->item, best);
	take_qualifiers(plan, best, is_whole);
	if (!is_whole)
		take_by_clashes(plan);
	return true;
}

bool plan_check_item(const struct plan *plan, GError **error)
{
	const struct column *value = column_at(plan->values, 0);
	bool is_settled =
		plan->settings.time || plan->sheet->width <= plan->time->len + plan->item->len + 1;
	/* One symbol can trade several times in an instant, and any log may repeat one instant. */
	bool is_traded = !value->is_named || sheet_has_header(plan->sheet, "symbol|ticker|pair") ||
	                 (header_is_generic(value->header) &&
	                  header_value_rank(value->header) != VALUE_NAME_PLAIN);

	for (const struct column *column = plan->sheet->columns; column->header; column++)
		is_settled &= plan->settings.item || !is_label(plan, column);
	return is_settled || (is_traded && plan_has_clock(plan)) ||
	       count_clashes(plan, NULL) <= plan_has_clock(plan) ||
	       plan_ask(plan, "item", error,
	                "an item has several values for one time (if that is right, name the "
	                "columns with both --time and --item, which may be '')");
}
