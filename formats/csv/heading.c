#include "formats/csv/heading.h"

#include "common/text.h"
#include "formats/headers.h"

/* What the rows of the body have in common: a column of dates, or else of numbers. */
struct shape {
	size_t column;
	enum cell_kind kind;
	size_t width; /* the number of cells that most rows have */
	char separator;
};

struct sample_row *sample_row_new(const struct table_row *row)
{
	struct sample_row *copy = g_new(struct sample_row, 1);

	*copy = (struct sample_row){row->line, row->count, g_new0(char *, row->count + 1),
	                            g_new(enum cell_kind, row->count),
	                            header_is_normal(row->cells, row->count)};
	for (size_t i = 0; i < row->count; i++) {
		copy->cells[i] = text_copy(text_trim(row->cells[i]));
		copy->kinds[i] = cell_kind(row->cells[i]);
	}
	return copy;
}

void sample_row_free(void *row)
{
	g_strfreev(((struct sample_row *)row)->cells);
	g_free(((struct sample_row *)row)->kinds);
	g_free(row);
}

static size_t count_kind(const struct sample_row *row, enum cell_kind kind)
{
	size_t count = 0;

	for (size_t i = 0; i < row->count; i++)
		count += row->kinds[i] == kind;
	return count;
}

static bool is_comment(const struct sample_row *row)
{
	return sample_row_cell(row, 0)[0] == '#' && row->kinds[0] == CELL_TEXT;
}

static bool has_shape(const struct sample_row *row, const struct shape *shape)
{
	return shape->column < row->count && row->kinds[shape->column] == shape->kind;
}

/* A `width` of 0 counts rows of any width. */
static size_t count_shaped(const GPtrArray *sample, const struct shape *shape, size_t width)
{
	struct sample_row **rows = (struct sample_row **)sample->pdata;
	size_t count = 0;

	for (guint i = 0; i < sample->len; i++)
		count += has_shape(rows[i], shape) && (!width || rows[i]->count == width);
	return count;
}

static struct shape find_shape(const GPtrArray *sample, char separator)
{
	struct shape best = {.kind = CELL_NUMBER};
	size_t widest = 0;
	size_t most = 0;

	for (guint i = 0; i < sample->len; i++)
		widest = MAX(widest, ((const struct sample_row *)sample->pdata[i])->count);
	for (struct shape each = {0}; each.column < widest; each.column++) {
		for (each.kind = CELL_NUMBER; each.kind < CELL_KINDS; each.kind++) {
			size_t score =
				count_shaped(sample, &each, 0) * (each.kind == CELL_NUMBER ? 2 : 5);

			/* A later column must win clearly, as its header may be a number too. */
			if (score > most + most / 2) {
				best = each;
				most = score;
			}
		}
	}
	best.separator = separator;
	most = 0;
	for (guint i = sample->len; i-- > 0;) {
		size_t width = ((const struct sample_row *)sample->pdata[i])->count;
		size_t count = width == best.width ? 0 : count_shaped(sample, &best, width);

		if (count > most) {
			best.width = width;
			most = count;
		}
	}
	return best;
}

static enum time_name best_time_name(const struct sample_row *row)
{
	enum time_name best = TIME_NAME_NONE;

	for (size_t i = 0; i < row->count; i++)
		best = MAX(best, header_time_rank(row->cells[i]));
	return best;
}

static bool names_time(const struct sample_row *row)
{
	return best_time_name(row) == TIME_NAME_EXACT;
}

/* A comment as wide as the body is its header. With spaces as separators, any sentence might be. */
static bool is_commented_header(const struct sample_row *row, const struct shape *shape)
{
	if (shape->separator != ' ')
		return row->count == shape->width;
	return row->count == shape->width + !row->cells[0][1] && row->count > 2 &&
	       (best_time_name(row) == TIME_NAME_PARTLY ||
	        (row->count > 3 && g_ascii_isalpha(row->cells[0][1])));
}

/* The first row that is like the most rows, unless the header is still to come. */
static size_t find_body(const GPtrArray *sample, const struct shape *shape)
{
	bool is_past_header = false;

	for (guint i = 0; i < sample->len; i++) {
		const struct sample_row *row = sample->pdata[i];
		const struct sample_row *next = sample->pdata[MIN(i + 1, sample->len - 1)];
		bool is_sure = is_past_header || shape->kind != CELL_NUMBER;

		if (has_shape(row, shape) && !is_comment(row) &&
		    (has_shape(next, shape)
		             ? is_sure || row->count == shape->width
		             : row->count == shape->width && (is_past_header || !names_time(next))))
			return i;
		is_past_header |= names_time(row) && count_kind(row, CELL_TEXT) > 1;
	}
	return sample->len;
}

/* How much the row looks like the header; 0 if it cannot be. "MM" and "NA" count as names. */
static size_t score_header(const struct sample_row *row, const struct shape *shape)
{
	size_t words = 0, filled = 0, score = row->count == shape->width;

	/* With spaces as separators, only its width tells a header from a sentence. */
	if (shape->separator == ' ' &&
	    (row->count > shape->width + 1 || row->count + 1 < shape->width))
		return 0;
	for (size_t i = 0; i < row->count; i++) {
		bool is_word = row->kinds[i] == CELL_TEXT ||
		               (!row->kinds[i] && g_ascii_isalpha(row->cells[i][0]));

		words += is_word;
		filled += is_word || row->kinds[i];
		score += header_value_rank(row->cells[i]) ? 2 : 0;
	}
	if ((filled < 2 && (filled < shape->width - 1 || row->cells[0][0])) ||
	    (!names_time(row) && (2 * row->count < shape->width || has_shape(row, shape) ||
	                          (is_comment(row) && !is_commented_header(row, shape)) ||
	                          (words == 0 && row->cells[0][0]))))
		return 0;
	score += names_time(row) && (words > 1 || filled == shape->width) ? 2 + shape->width : 0;
	return score + MIN(words, shape->width) + MIN(filled, shape->width);
}

/* A second header names items if it starts with "Ticker", or with a blank below "Close,Close". */
static bool names_tickers(const struct sample_row *row, const struct sample_row *header)
{
	if (row->count < 3 || names_time(row))
		return false;
	if (row->cells[0][0])
		return text_one_of(span_of(row->cells[0]), "ticker|tickers|symbols") &&
		       count_kind(row, CELL_BLANK) == 0;
	return header && count_kind(row, CELL_BLANK) == 1 &&
	       !strcmp(sample_row_cell(header, 1), sample_row_cell(header, 2));
}

/* R writes no header for its row names, and gnuplot starts the header with an extra "#". */
static int find_shift(const struct sample_row *header, const struct shape *shape)
{
	if (header->count == shape->width + 1 && !strcmp(header->cells[0], "#"))
		return 1;
	return -(header->count + 1 == shape->width && shape->kind == CELL_DATE &&
	         shape->column > 0 &&
	         header_time_rank(sample_row_cell(header, shape->column - 1)) &&
	         !header_time_rank(sample_row_cell(header, shape->column)));
}

/* Whether it is a row of data with a bad time, rather than a row of units or notes. */
static bool is_damaged(const struct sample_row *row, const struct sample_row *good,
                       const struct shape *shape)
{
	const char *time = sample_row_cell(row, shape->column);

	if (strspn(time, "0123456789-/.:") >= strlen("2021-"))
		return true;
	for (size_t i = 0; i < MIN(row->count, good->count); i++)
		if (i != shape->column && row->kinds[i] && good->kinds[i] &&
		    row->kinds[i] != good->kinds[i])
			return false;
	return count_kind(row, CELL_NUMBER) || has_shape(row, shape);
}

/* Extends the body over damaged rows above it, so that they are reported, not skipped as titles. */
static void take_in_damaged_rows(struct heading *heading, const GPtrArray *sample,
                                 const struct shape *shape)
{
	const struct sample_row *good = sample->pdata[MIN(heading->body, sample->len - 1)];

	for (size_t i = heading->body; i-- > 0;) {
		const struct sample_row *row = sample->pdata[i];

		if (row == heading->header || row == heading->tickers)
			return;
		if (is_comment(row))
			continue;
		if (!is_damaged(row, good, shape) ||
		    (!heading->header && row->count != shape->width))
			return;
		heading->body = i;
	}
}

/* The normal form has no title, but may have been given a row of units. */
static struct heading find_in_normal_form(const GPtrArray *sample)
{
	const struct sample_row *second = sample->pdata[sample->len > 1];
	bool has_units =
		(!second->kinds[0] || header_time_unit(second->cells[0]) == UNIT_SECONDS) &&
		!count_kind(second, CELL_NUMBER);

	return (struct heading){sample->pdata[0], .width = 3, .body = 1U + has_units};
}

struct heading heading_find(const GPtrArray *sample, char separator)
{
	if (sample->len == 0)
		return (struct heading){0};
	if (((const struct sample_row *)sample->pdata[0])->is_normal_header)
		return find_in_normal_form(sample);
	struct shape shape = find_shape(sample, separator);
	struct heading heading = {.body = find_body(sample, &shape), .width = shape.width};

	for (size_t i = 0, best = 0; i < heading.body; i++) {
		const struct sample_row *row = sample->pdata[i];
		size_t score = score_header(row, &shape);

		if (row->count == shape.width && names_tickers(row, heading.header)) {
			heading.tickers = row;
		} else if (score > best) {
			heading.header = row;
			best = score;
		}
	}
	if (!heading.header)
		heading.header = g_steal_pointer(&heading.tickers);
	if (heading.header) {
		heading.shift = find_shift(heading.header, &shape);
		heading.width = heading.header->count - (size_t)heading.shift;
	}
	take_in_damaged_rows(&heading, sample, &shape);
	return heading;
}
