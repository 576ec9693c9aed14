#include "traces/files/row_kind.h"

#include "common/text.h"
#include "formats/headers.h"

static bool has_value_of_kind(const struct plan *plan, const struct table_row *row,
                              enum cell_kind kind)
{
	for (guint i = 0; i < plan->values->len; i++)
		if (cell_kind(table_cell(row, column_at(plan->values, i)->place)) == kind)
			return true;
	return false;
}

static bool is_empty(const struct plan *plan, const struct table_row *row)
{
	for (guint i = 0; i < plan->time->len; i++)
		if (table_cell(row, column_at(plan->time, i)->place).length > 0)
			return false;
	return !has_value_of_kind(plan, row, CELL_NUMBER) &&
	       !has_value_of_kind(plan, row, CELL_TEXT);
}

/*
 * A comment starts with "#". So do an item called "#1", and the "#N/A" or "#####" that a
 * spreadsheet writes for a bad time, but their rows have a number.
 */
static bool is_comment(const struct plan *plan, const struct table_row *row)
{
	g_autofree char *first = text_copy(table_cell(row, 0));
	bool is_item = plan->item->len > 0 && column_at(plan->item, 0)->place == 0;
	bool is_fault = cell_kind(span_of(first)) == CELL_BLANK || !first[strspn(first, "#")];

	return first[0] == '#' &&
	       !((is_item || is_fault) && has_value_of_kind(plan, row, CELL_NUMBER));
}

static bool repeats_header(const struct sheet *sheet, const struct table_row *row)
{
	for (size_t i = 0; i < sheet->width; i++) {
		g_autofree char *cell = text_copy(table_cell(row, i));

		/* Files that were joined may each start with a byte order mark. */
		if (i ? strcmp(cell, sheet->columns[i].header) != 0
		      : !g_str_has_suffix(cell, sheet->columns[i].header))
			return false;
	}
	return sheet->header_line;
}

static bool looks_like_footer(const struct plan *plan, const struct table_row *row)
{
	struct span first = table_cell(row, 0);
	bool starts_with_digit = first.length > 0 && g_ascii_isdigit(first.bytes[0]);

	return text_one_of(first, TOTAL_LABELS) || (!plan->is_normal_form && !starts_with_digit &&
	                                            !has_value_of_kind(plan, row, CELL_NUMBER));
}

enum row_kind row_kind_without_time(const struct plan *plan, const struct table_row *row)
{
	if (is_empty(plan, row) || is_comment(plan, row) || repeats_header(plan->sheet, row))
		return ROW_FILLER;
	return !plan->sheet->is_json && looks_like_footer(plan, row) ? ROW_FOOTER : ROW_DATA;
}
