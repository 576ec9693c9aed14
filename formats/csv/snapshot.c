#include "formats/csv/snapshot.h"

#include "common/text.h"
#include "formats/headers.h"
#include "formats/number.h"

#define TOTAL_WORDS "total|totals|total:|grand total"
/* These words mean a missing value in the body, but may well name a column in a header. */
#define DOUBTFUL_GAP_WORDS "mm|na|nd"

static size_t count_filled(const struct table_row *row)
{
	size_t count = 0;

	for (size_t i = 0; i < row->count; i++)
		count += row->cells[i].length > 0;
	return count;
}

static bool is_number(struct span cell)
{
	struct value value;

	return number_require(&value, cell, DECIMAL_UNKNOWN, NULL);
}

/* A word like "ON" reads as a number, but may be a name too. */
static bool is_in_digits(struct span cell)
{
	return is_number(cell) && !g_ascii_isalpha(cell.bytes[0]);
}

static bool is_gap_word(struct span cell)
{
	struct value value;

	return cell.length > 0 && number_read(&value, cell, DECIMAL_UNKNOWN, NULL) &&
	       !value_is_number(&value) && !text_one_of(cell, DOUBTFUL_GAP_WORDS);
}

/* Whether the first two cells are like "AAPL,101.10", "lamp,ON" or "AAPL,n/a". */
static bool starts_with_pair(const struct table_row *row)
{
	struct span name = table_cell(row, 0);
	struct span value = table_cell(row, 1);

	if (is_number(name))
		return !is_in_digits(name) && is_in_digits(value);
	return is_number(value) || is_gap_word(value);
}

/*
 * Not every number makes a row data: a column may be called "on", or "2024" if the first column is
 * called something like "name".
 */
static bool is_data(const struct table_row *row)
{
	if (text_one_of(table_cell(row, 0), RECORD_NAME_KEYS))
		return false;
	for (size_t i = 0; i < row->count; i++)
		if (is_in_digits(row->cells[i]))
			return true;
	return count_filled(row) <= 2 && starts_with_pair(row);
}

/* The space tells a comment from a name like "#3", and from a column called "#". */
static bool is_comment(const struct table_row *row)
{
	struct span first = table_cell(row, 0);

	return first.length > 1 && first.bytes[0] == '#' && first.bytes[1] == ' ';
}

static void name_columns(struct snapshot *snapshot, const struct table_row *row, bool is_header)
{
	g_ptr_array_set_size(snapshot->header, 0);
	for (size_t i = 0; i < row->count; i++)
		g_ptr_array_add(snapshot->header, is_header ? text_copy(row->cells[i])
		                                            : g_strdup_printf("%zu", i + 1));
	snapshot->header_line = is_header ? row->line : row->line - 1;
	snapshot->has_pairs = !is_header && starts_with_pair(row);
}

/*
 * The header is the fullest row before the first that holds a number, and a comment only if no
 * other is as full. Above rows of several cells, one that fills only its first cell is a title.
 */
static void find_header(struct snapshot *snapshot)
{
	struct table_row row;
	bool is_title = false;
	size_t best = 0;

	while (table_next(snapshot->table, &row, NULL)) {
		bool has_data = is_data(&row);
		size_t filled = count_filled(&row);
		size_t score = 2 * filled - is_comment(&row);

		if (has_data && is_comment(&row))
			continue;
		if (has_data && best > 0 && !(is_title && filled > 1))
			break;
		if (score <= best)
			continue;
		best = score;
		is_title = !has_data && filled == 1 && row.cells[0].length > 0;
		name_columns(snapshot, &row, !has_data);
	}
	table_rewind(snapshot->table);
}

static bool next_row(const struct snapshot *snapshot, struct table_row *row, GError **error)
{
	while (table_next(snapshot->table, row, error))
		if (row->line > snapshot->header_line && !is_comment(row))
			return true;
	return false;
}

/* Rows may end in a separator, which makes a column with nothing in it. */
static bool has_third_column(const struct snapshot *snapshot)
{
	struct table_row row;
	bool has_it = false;

	while (snapshot->header->len > 2 && !has_it && next_row(snapshot, &row, NULL))
		has_it = !table_check_width(&row, 2, NULL);
	table_rewind(snapshot->table);
	return has_it;
}

static bool has_one_of(struct span text, const char *characters)
{
	for (; *characters; characters++)
		if (memchr(text.bytes, *characters, text.length))
			return true;
	return false;
}

/* The points of "192.168.100.200" prove nothing, so the mark itself must be there. */
static enum decimal_mark proven_mark(struct span cell)
{
	enum decimal_mark mark = number_proven_mark(cell);

	return has_one_of(cell, mark == DECIMAL_COMMA ? "," : ".") ? mark : DECIMAL_UNKNOWN;
}

static bool proves_decimal_comma(const struct snapshot *snapshot)
{
	unsigned marks = 0;
	struct table_row row;

	while (!(marks & DECIMAL_POINT) && next_row(snapshot, &row, NULL))
		for (size_t i = 0; i < row.count; i++)
			marks |= proven_mark(row.cells[i]);
	table_rewind(snapshot->table);
	return marks == DECIMAL_COMMA;
}

/* In "USD,5" the letters are a name, and no currency sign. */
static bool is_bare_number(struct span line)
{
	struct number_form form;
	struct value value;
	size_t letters = 0;

	while (letters < line.length && g_ascii_isalpha(line.bytes[letters]))
		letters++;
	if (letters > 0 && letters < line.length && strchr(",\t", line.bytes[letters]))
		return false;
	return number_examine(&value, &form, line, DECIMAL_UNKNOWN, NULL);
}

/* A line whose cells only spaces would part is a message, like "Error 503, try later". */
static bool is_row(struct span line, const struct table *table)
{
	char separator = table_separator(table);

	return separator != ' ' && memchr(line.bytes, separator, line.length) &&
	       !is_bare_number(line);
}

struct snapshot *snapshot_open(struct span text, const char *name)
{
	struct table *table = table_from_bytes(text, name);

	if (!has_one_of(text, "\r\n") && !is_row(text, table)) {
		table_free(table);
		return NULL;
	}
	struct snapshot *snapshot = g_new(struct snapshot, 1);

	*snapshot = (struct snapshot){table, .header = g_ptr_array_new_with_free_func(g_free)};
	find_header(snapshot);
	snapshot->has_pairs = snapshot->has_pairs && !has_third_column(snapshot);
	/* Where commas part the cells, "1,2" in quotes is as likely a list. */
	snapshot->has_decimal_comma = table_separator(table) != ',' && has_one_of(text, ",") &&
	                              proves_decimal_comma(snapshot);
	return snapshot;
}

void snapshot_free(struct snapshot *snapshot)
{
	table_free(snapshot->table);
	g_ptr_array_unref(snapshot->header);
	g_free(snapshot);
}

static struct span first_filled(const struct table_row *row)
{
	size_t i = 0;

	while (i < row->count && row->cells[i].length == 0)
		i++;
	return table_cell(row, i);
}

json_object *snapshot_next(struct snapshot *snapshot, GError **error)
{
	const GPtrArray *header = snapshot->header;
	struct table_row row;

	if (!next_row(snapshot, &row, error))
		return NULL;
	if (!table_check_width(&row, header->len, error)) {
		table_error_at(snapshot->table, row.line, error);
		return NULL;
	}
	json_object *record = json_object_new_object();

	for (guint i = 0; i < MIN(header->len, row.count); i++)
		json_object_object_add(record, header->pdata[i], json_string_of(row.cells[i]));
	snapshot->is_at_total = text_one_of(first_filled(&row), TOTAL_WORDS);
	return record;
}
