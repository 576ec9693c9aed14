/* One file as a header and a body, whatever titles it has and whether it is CSV or JSON. */
#pragma once

#include "formats/column.h"
#include "formats/csv/table.h"

#include <stdlib.h>

/* A file of UTF-8 text that can be read more than once. */
struct input {
	FILE *file;
	const char *name; /* for messages */
	const char *stem; /* the file's name less its folders and its extension */
};

struct sheet {
	char *name;
	char *stem;
	struct table *table;
	bool is_json;
	bool has_normal_header;
	size_t header_line; /* 0 if it has none */
	size_t body_line;
	size_t title_rows; /* above the body, and not used */
	GString *title;    /* the text of those rows */
	size_t width;
	struct column *columns;     /* ends with one whose header is NULL */
	const struct column *inner; /* the first of the innermost rows */
};

/* Takes over the file. The options are as for table_new() and flatten_json(). */
struct sheet *sheet_open(struct input input, char separator, size_t skip, const char *chosen_paths,
                         GError **error);
void sheet_free(struct sheet *sheet);

/* Like table_next(), for the body. Start with table_rewind(). */
static inline bool sheet_next(const struct sheet *sheet, struct table_row *row, GError **error)
{
	do {
		if (!table_next(sheet->table, row, error))
			return false;
	} while (row->line < sheet->body_line);
	if (sheet->is_json)
		*row = (struct table_row){strtoul(row->cells->bytes, NULL, 10), row->count - 1,
		                          row->cells + 1};
	return true;
}

/* Whether header_ends_in() holds for any of its columns. */
bool sheet_has_header(const struct sheet *sheet, const char *words);
