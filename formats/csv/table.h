/* Rows of cells from CSV as people save it: any common separator, quoting, line end and BOM. */
#pragma once

#include "core/value/name.h"

#include <stdio.h>

struct table;

/* Spaces around a cell are left out, unless they were quoted. Cells do not end in a NUL. */
struct table_row {
	size_t line;
	size_t count;
	const struct span *cells;
};

/*
 * Takes over a file that can be rewound, and ignores its first `skip` lines. A `separator` of 0 is
 * found from the first rows.
 */
struct table *table_new(FILE *file, const char *name, char separator, size_t skip);
struct table *table_open(const char *path, GError **error);
/* The bytes must outlast the table. */
struct table *table_from_bytes(struct span bytes, const char *name);
void table_free(struct table *table);

/*
 * The next row that is not empty, valid until the next call. Returns false at the end, and with
 * the error set if the text is malformed.
 */
bool table_next(struct table *table, struct table_row *row, GError **error);
void table_rewind(struct table *table);

/*
 * Reads past any title, up to and including the first row that has all the `names`, in any order
 * and letter case, and puts their places in `columns`. `names` ends with NULL. From then on, a
 * row with more cells than the header is an error.
 */
bool table_find_header(struct table *table, const char *const *names, size_t *columns,
                       GError **error);

/* Checks that a row has nothing beyond the first `width` cells. */
bool table_check_width(const struct table_row *row, size_t width, GError **error);

/* Puts "NAME:LINE: " in front of the error. Returns false. */
bool table_error_at(const struct table *table, size_t line, GError **error);

/* Says that `count` rows or cells, called `one` or `many`, were left out. The caller frees it. */
char *table_describe_left_out(const char *name, size_t count, size_t first_line, const char *one,
                              const char *many);

/* A space stands for runs of spaces and tabs. */
char table_separator(const struct table *table);
/* Also rewinds. */
void table_set_separator(struct table *table, char separator);

/* A cell that the row lacks is empty. */
static inline struct span table_cell(const struct table_row *row, size_t column)
{
	return column < row->count ? row->cells[column] : (struct span){"", 0};
}

/* Appends a cell for a comma-separated file, in quotes if it needs them. */
void table_append_cell(GString *out, struct span cell);
