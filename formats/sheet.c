#include "formats/sheet.h"

#include "common/scratch.h"
#include "common/text.h"
#include "formats/csv/heading.h"
#include "formats/headers.h"
#include "formats/json/flatten.h"

enum { FEWEST_ROWS = 8, SAMPLE_ROWS = 500, SAMPLE_CELLS = 200000 };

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
				                 "or JSON, or pass --encoding, like UTF-16",
				                 sheet->name, row.line);
		g_ptr_array_add(sample, sample_row_new(&row));
	}
	if (failure)
		g_propagate_error(error, failure);
	return !failure;
}

/* Copies the texts. */
static struct column *add_column(struct sheet *sheet, const char *header, const char *list,
                                 const GPtrArray *sample, size_t body)
{
	struct column *column = &sheet->columns[sheet->width];

	*column = (struct column){g_strdup(header),
	                          NULL,
	                          g_strdup(list),
	                          sheet->width++,
	                          .is_named = sheet->is_json ? !text_is_digits(header_leaf(header))
	                                                     : *header,
	                          .sample = g_ptr_array_new_with_free_func(g_free)};
	for (size_t i = body; i < sample->len; i++)
		g_ptr_array_add(column->sample,
		                g_strdup(sample_row_cell(sample->pdata[i], column->place)));
	column_study(column);
	if (!sheet->inner || column_surrounds(sheet->inner, column))
		sheet->inner = column;
	return column;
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
	sheet->columns = g_new0(struct column, heading.width + 1);
	for (size_t i = 0; i < heading.width; i++) {
		const char *name = header ? sample_row_cell(header, i + (size_t)heading.shift) : "";
		const char *ticker = heading.tickers ? sample_row_cell(heading.tickers, i) : "";

		add_column(sheet, name, "", sample, heading.body)->ticker =
			*ticker ? g_strdup(ticker) : NULL;
	}
}

/* A column that is blank in the sample is judged by its first value further down. */
static void look_into_blank_columns(struct sheet *sheet)
{
	struct table_row row;

	for (bool has_blanks = true; has_blanks && sheet_next(sheet, &row, NULL);) {
		has_blanks = false;
		for (struct column *column = sheet->columns; column->header; column++) {
			if (!column->kind && table_cell(&row, column->place).length &&
			    cell_kind(row.cells[column->place])) {
				g_ptr_array_add(column->sample,
				                text_copy(row.cells[column->place]));
				column_study(column);
			}
			has_blanks |= !column->kind;
		}
	}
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
	g_autoptr(FILE) json = sheet->is_json ? input.file : NULL;
	FILE *rows =
		json ? flatten_json(json, input.name, chosen_paths, fields, error) : input.file;

	sheet->table =
		rows ? table_new(rows, input.name, (char)(json ? ',' : separator), skip) : NULL;
	if (!sheet->table || !take_sample(sheet, sample, error)) {
		sheet_free(sheet);
		return NULL;
	}
	if (json)
		sheet->columns = g_new0(struct column, fields->len + 1);
	else
		lay_out_csv(sheet, sample);
	for (guint i = 0; i < fields->len; i++)
		add_column(sheet, ((char **)fields->pdata[i])[0], ((char **)fields->pdata[i])[1],
		           sample, 0);
	for (size_t i = 0, number = 0; i < sheet->width; i++)
		sheet->columns[i].number =
			column_holds(sheet->inner, &sheet->columns[i]) ? ++number : 0;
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
		if (header_ends_in(sheet->columns[i].header, words))
			return true;
	return false;
}
