/* Tells titles, the header and the body apart, from the first rows of a table. */
#pragma once

#include "formats/cell.h"
#include "formats/csv/table.h"

struct sample_row {
	size_t line;
	size_t count;
	char **cells;
	enum cell_kind *kinds;
	bool is_normal_header;
};

struct sample_row *sample_row_new(const struct table_row *row);
void sample_row_free(void *row);

static inline const char *sample_row_cell(const struct sample_row *row, size_t column)
{
	return column < row->count ? row->cells[column] : "";
}

struct heading {
	const struct sample_row *header;  /* may be NULL */
	const struct sample_row *tickers; /* a second header that names items; may be NULL */
	size_t body;                      /* the place of its first row in the sample */
	size_t width;
	int shift; /* add it to a column's index to find its cell in the header */
};

/* For a history of values, whose body shows by what its many rows have in common. */
struct heading heading_find(const GPtrArray *sample, char separator);
