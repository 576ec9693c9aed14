#include "formats/sheet.h"

#include "common/text.h"
#include "formats/csv/heading.h"
#include "formats/headers.h"
#include "formats/json/flatten.h"

enum { FEWEST_ROWS = 8, SAMPLE_ROWS = 500, SAMPLE_CELLS = 200000, MOST_LABELS = 16 };

static bool take_sample(const struct sheet *sheet, GPtrArray *sample, GError **error)
{
	struct table_row row;
	GError *failure = NULL;
	size_t widest = 1;

	while (sample->len < CLAMP(SAMPLE_CELLS / widest, FEWEST_ROWS, SAMPLE_ROWS) &&
	       sheet_next(sheet, &row, &failure)) {
		widest = MAX(widest, row.count);
		for (size_t i = 0; i < row.count; i++)
			if (memchr(row.cells[i].bytes, '\0', row.cells[i].length))
				return error_set(error,
				                 "%s:%zu: this is not UTF-8 text; save it as CSV "
				                 "or JSON, or "
				                 "pass --encoding, like UTF-16",
				                 sheet->name, row.line);
		g_ptr_array_add(sample, sample_row_new(&row));
	}
	if (failure)
		g_propagate_error(error, failure);
	return !failure;
}

/* Takes over the texts. */
static struct column *add_column(struct sheet *sheet, char *header, char *list,
                                 const GPtrArray *sample, size_t body)
{
	struct column *column = &sheet->columns[sheet->width];

	*column = (struct column){header, .list = list, .is_named = *header,
	                          .sample = g_ptr_array_new_with_free_func(g_free)};
	for (size_t i = body; i < sample->len; i++)
		g_ptr_array_add(column->sample,
		                g_strdup(sample_row_cell(sample->pdata[i], sheet->width)));
	column_study(column);
	sheet->width++;
	return column;
}

static void lay_out_json(struct sheet *sheet, const GPtrArray *sample, const GPtrArray *fields)
{
	sheet->columns = g_new(struct column, fields->len);
	for (guint i = 0; i < fields->len; i++) {
		char **field = fields->pdata[i];

		add_column(sheet, g_strdup(field[0]), g_strdup(field[1]), sample, 0)->is_named =
			!text_is_digits(header_leaf(field[0]));
	}
}

static void lay_out_csv(struct sheet *sheet, const GPtrArray *sample)
{
	struct heading heading = heading_find(sample, table_separator(sheet->table));
	const struct sample_row *header = heading.header;

	sheet->has_normal_header = header && header->is_normal_header;
	sheet->header_line = header ? header->line : 0;
	sheet->body_line = heading.body < sample->len
	                           ? ((const struct sample_row *)sample->pdata[heading.body])->line
	                           : SIZE_MAX;
	sheet->title_rows = heading.body - (header != NULL) - (heading.tickers != NULL);
	for (size_t i = 0; i < heading.body; i++) {
		const struct sample_row *row = sample->pdata[i];

		for (size_t cell = 0; row != header && row != heading.tickers && cell < row->count;
		     cell++)
			g_string_append_printf(sheet->title, "%s ", row->cells[cell]);
	}
	sheet->columns = g_new(struct column, heading.width);
	for (size_t i = 0; i < heading.width; i++) {
		const char *name = header ? sample_row_cell(header, i + (size_t)heading.shift) : "";
		struct column *column =
			add_column(sheet, g_strdup(name), g_strdup(""), sample, heading.body);

		if (heading.tickers && *sample_row_cell(heading.tickers, i))
			column->ticker = g_strdup(sample_row_cell(heading.tickers, i));
	}
}

/*
 * A column that is blank in the sample may have values further down. Errors are ignored here, as
 * whoever reads the rows will meet them.
 */
static void look_into_blank_columns(struct sheet *sheet)
{
	struct table_row row;
	size_t blanks = 0;

	for (size_t i = 0; i < sheet->width; i++)
		blanks += sheet->columns[i].kind == CELL_BLANK;
	while (blanks > 0 && sheet_next(sheet, &row, NULL)) {
		for (size_t i = 0; i < MIN(sheet->width, row.count); i++) {
			if (sheet->columns[i].kind == CELL_BLANK && row.cells[i].length > 0) {
				sheet->columns[i].kind = cell_kind(row.cells[i]);
				blanks -= sheet->columns[i].kind != CELL_BLANK;
			}
		}
	}
}

static struct table *open_json(struct input input, const char *chosen_paths, GPtrArray *fields,
                               GError **error)
{
	FILE *flat = flatten_json(input.file, input.name, chosen_paths, fields, error);

	fclose(input.file);
	return flat ? table_new(flat, input.name, ',', 0) : NULL;
}

struct sheet *sheet_open(struct input input, char separator, size_t skip, const char *chosen_paths,
                         GError **error)
{
	g_autoptr(GPtrArray) fields = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
	g_autoptr(GPtrArray) sample = g_ptr_array_new_with_free_func(sample_row_free);
	struct sheet *sheet = g_new(struct sheet, 1);

	*sheet = (struct sheet){g_strdup(input.name), g_strdup(input.stem),
	                        .is_json = !skip && flatten_applies(input.file),
	                        .title = g_string_new(NULL)};
	sheet->table = sheet->is_json ? open_json(input, chosen_paths, fields, error)
	                              : table_new(input.file, input.name, separator, skip);
	if (!sheet->table || !take_sample(sheet, sample, error)) {
		sheet_free(sheet);
		return NULL;
	}
	if (sheet->is_json)
		lay_out_json(sheet, sample, fields);
	else
		lay_out_csv(sheet, sample);
	look_into_blank_columns(sheet);
	return sheet;
}

void sheet_free(struct sheet *sheet)
{
	for (size_t i = 0; i < sheet->width; i++) {
		g_free(sheet->columns[i].header);
		g_free(sheet->columns[i].ticker);
		g_free(sheet->columns[i].list);
		g_ptr_array_unref(sheet->columns[i].sample);
	}
	g_clear_pointer(&sheet->table, table_free);
	g_free(sheet->columns);
	g_string_free(sheet->title, TRUE);
	g_free(sheet->name);
	g_free(sheet->stem);
	g_free(sheet);
}

bool sheet_has_header(const struct sheet *sheet, const char *words)
{
	for (size_t i = 0; i < sheet->width; i++)
		if (header_is(sheet->columns[i].header, words))
			return true;
	return false;
}

bool sheet_find_number(const struct sheet *sheet, size_t number, size_t *place)
{
	const struct column *inner = sheet->columns;

	for (size_t i = 0; i < sheet->width; i++)
		if (column_surrounds(inner, &sheet->columns[i]))
			inner = &sheet->columns[i];
	for (*place = 0; *place < sheet->width; ++*place)
		if (column_holds(inner, &sheet->columns[*place]) && --number == 0)
			return true;
	return false;
}

struct quoted sheet_label(const struct sheet *sheet, size_t column)
{
	struct quoted label = quote(sheet->columns[column].header);

	if (!sheet->columns[column].header[0])
		g_snprintf(label.text, sizeof(label.text), "column %zu", column + 1);
	return label;
}

char *sheet_labels(const struct sheet *sheet, const GArray *columns)
{
	GString *labels = g_string_new(NULL);

	for (guint i = 0; i < MIN(columns->len, MOST_LABELS); i++)
		g_string_append_printf(labels, "%s%s", i ? ", " : "",
		                       sheet_label(sheet, g_array_index(columns, size_t, i)).text);
	if (columns->len > MOST_LABELS)
		g_string_append_printf(labels, " and %u more", columns->len - MOST_LABELS);
	return g_string_free(labels, FALSE);
}
