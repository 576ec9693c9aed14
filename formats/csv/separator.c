#include "formats/csv/separator.h"

#include "formats/cell.h"
#include "formats/headers.h"

#include <stdint.h>

enum { TRIAL_ROWS = 200 };

/* The right separator is the one under which the most text reads as numbers and times. */
static size_t score_separator(struct table *table, char separator)
{
	size_t score = 0;
	struct table_row row;

	table_set_separator(table, separator);
	for (size_t i = 0; i < TRIAL_ROWS; i++) {
		if (!table_next(table, &row, NULL) || row.count < 2 || row.cells[0].bytes[0] == '#')
			continue;
		if (i == 0 && separator != ' ' && header_is_normal(row.cells, row.count))
			return SIZE_MAX;
		score++;
		for (size_t cell = 0; cell < MIN(row.count, TRIAL_ROWS); cell++)
			score += cell_kind(row.cells[cell]) != CELL_TEXT
			                 ? row.cells[cell].length + 1
			                 : 0;
	}
	/* A space counts for half, because spaces also occur inside cells. */
	return separator == ' ' ? score / 2 : score;
}

char separator_find(struct table *table)
{
	char best = ',';
	size_t best_score = 0;

	for (const char *each = "\t;|, "; *each; each++) {
		size_t score = score_separator(table, *each);

		if (score > best_score) {
			best = *each;
			best_score = score;
		}
	}
	return best;
}
