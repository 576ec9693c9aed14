#include "formats/csv/table.h"

#include "common/text.h"
#include "formats/csv/separator.h"
#include "formats/headers.h"

#include <csv.h>
#include <errno.h>
#include <stdint.h>

enum {
	CHUNK = 1 << 16,
	LONGEST_ROW = 16 << 20,
	MOST_CELLS = 100000,
};

struct table {
	FILE *file;
	char *name;
	char separator;
	size_t skip;
	bool ends_cell[256];
	size_t width; /* of the header that table_find_header() found */

	char *buffer; /* a newline follows `end`, so that scans stop by themselves */
	size_t capacity;
	const char *at;
	const char *end;
	const char *lines_end; /* the end of the last whole line in the buffer */
	size_t line;           /* that `at` is in */

	struct span *cells;
	size_t count;
	size_t cell_capacity;
	GStringChunk *unquoted;
	bool has_row_ended;
};

static const char *last_line_end(const char *start, const char *end)
{
	/* A carriage return at the very end may be half of a CRLF. */
	if (end > start && end[-1] == '\r')
		end--;
	while (end > start && end[-1] != '\n' && end[-1] != '\r')
		end--;
	return end;
}

/* Reads until the buffer has a whole line at `at`. Returns false at the end of the file. */
static bool fill(struct table *table, GError **error)
{
	while (table->at >= table->lines_end) {
		size_t kept = (size_t)(table->end - table->at);

		if (kept > LONGEST_ROW)
			return error_set(error, "the line is longer than the limit of %d MiB",
			                 LONGEST_ROW >> 20);
		memmove(table->buffer, table->at, kept);
		if (kept > table->capacity / 2) {
			table->capacity *= 2;
			table->buffer = g_realloc(table->buffer, table->capacity + 1);
		}
		size_t added = fread(table->buffer + kept, 1, table->capacity - kept, table->file);

		/* Some programs pad a file with NULs, or end it with a Ctrl-Z. */
		while (!added && kept > 0 && strchr("\x1a", table->buffer[kept - 1]))
			kept--;
		table->buffer[kept + added] = '\n';
		table->at = table->buffer;
		table->end = table->buffer + kept + added;
		table->lines_end = added ? last_line_end(table->at, table->end) : table->end;
		if (ferror(table->file))
			return error_set(error, "%s", g_strerror(errno));
		if (kept + added == 0)
			return false;
	}
	return true;
}

static void pass_line_end(struct table *table, const char *at)
{
	table->at = MIN(at + 1 + (at[0] == '\r' && at[1] == '\n'), table->end);
	table->line++;
}

static const char *end_of_line(const char *at)
{
	while (*at != '\n' && *at != '\r')
		at++;
	return at;
}

static inline void add_cell(struct table *table, struct span cell)
{
	if (G_UNLIKELY(table->count == table->cell_capacity)) {
		if (table->count > MOST_CELLS)
			return;
		table->cell_capacity = 2 * table->count + 16;
		table->cells = g_renew(struct span, table->cells, table->cell_capacity);
	}
	if (cell.length > 0 || table->separator != ' ')
		table->cells[table->count++] = cell;
}

/*
 * A fast path that splits a line in place, where libcsv would copy every cell. Returns false if a
 * cell is quoted.
 */
static bool split_plain(struct table *table)
{
	for (const char *at = table->at;; at++) {
		const char *start = at;

		while (!table->ends_cell[(unsigned char)*at])
			at++;
		struct span cell = text_trim(span_between(start, at));

		if (cell.length > 0 && cell.bytes[0] == '"')
			return false;
		add_cell(table, cell);
		if (*at == '\n' || *at == '\r') {
			pass_line_end(table, at);
			return true;
		}
	}
}

static void take_quoted_cell(void *bytes, size_t length, void *context)
{
	struct table *table = context;
	const char *copy =
		g_string_chunk_insert_len(table->unquoted, length ? bytes : "", (gssize)length);

	add_cell(table, (struct span){copy, length});
}

static void take_row_end(G_GNUC_UNUSED int terminator, void *context)
{
	((struct table *)context)->has_row_ended = true;
}

static bool parse_quoted_lines(struct table *table, struct csv_parser *parser, GError **error)
{
	for (size_t total = 0; !table->has_row_ended;) {
		if (total > LONGEST_ROW || !fill(table, NULL))
			return error_set(error, "a quote is opened and never closed");
		const char *start = table->at;
		const char *end = end_of_line(start);
		size_t length = (size_t)(end - start) + 1;

		total += length;
		pass_line_end(table, end);
		if (csv_parse(parser, start, length, take_quoted_cell, take_row_end, table) <
		    length)
			return error_set(error, "a quote is out of place; one inside a cell is "
			                        "written twice, with the whole cell in quotes");
	}
	return true;
}

static bool split_quoted(struct table *table, GError **error)
{
	struct csv_parser parser;

	csv_init(&parser, CSV_STRICT);
	csv_set_delim(&parser, (unsigned char)table->separator);
	g_string_chunk_clear(table->unquoted);
	table->count = 0;
	table->has_row_ended = false;
	bool is_split = parse_quoted_lines(table, &parser, error);

	csv_free(&parser);
	return is_split;
}

bool table_check_width(const struct table_row *row, size_t width, GError **error)
{
	for (size_t i = width; i < row->count; i++)
		if (row->cells[i].length > 0)
			return error_set(
				error,
				"the row has %zu cells where %zu are expected; a cell that "
				"holds the separator needs quotes",
				row->count, width);
	return true;
}

static bool read_row(struct table *table, struct table_row *row, GError **error)
{
	do {
		row->line = table->line;
		table->count = 0;
		if (table->at >= table->lines_end && !fill(table, error))
			return false;
		if (!split_plain(table) && !split_quoted(table, error))
			return false;
		if (table->count > MOST_CELLS)
			return error_set(error, "the row has more cells than the limit of %d",
			                 MOST_CELLS);
		row->cells = table->cells;
		row->count = table->count;
	} while (table_check_width(row, 0, NULL));
	return !table->width || table_check_width(row, table->width, error);
}

bool table_next(struct table *table, struct table_row *row, GError **error)
{
	return read_row(table, row, error) || table_error_at(table, row->line, error);
}

void table_rewind(struct table *table)
{
	text_rewind(table->file);
	table->at = table->end = table->lines_end = table->buffer;
	table->line = 1;
	table->width = 0;
	while (table->line <= table->skip && fill(table, NULL))
		pass_line_end(table, end_of_line(table->at));
}

void table_set_separator(struct table *table, char separator)
{
	memset(table->ends_cell, 0, sizeof(table->ends_cell));
	table->separator = separator;
	table->ends_cell['\t'] = separator == ' ';
	table->ends_cell['\n'] = table->ends_cell['\r'] = true;
	table->ends_cell[(unsigned char)separator] = true;
	table_rewind(table);
}

struct table *table_new(FILE *file, const char *name, char separator, size_t skip)
{
	struct table *table = g_new(struct table, 1);

	*table = (struct table){.file = file,
	                        .name = g_strdup(name),
	                        .skip = skip,
	                        .buffer = g_malloc(CHUNK + 1),
	                        .capacity = CHUNK,
	                        .unquoted = g_string_chunk_new(1024)};
	table_set_separator(table, (char)(separator ? separator : separator_find(table)));
	return table;
}

struct table *table_open(const char *path, GError **error)
{
	FILE *file = fopen(path, "re");

	if (!file) {
		error_set(error, "cannot open %s: %s", quote(path).text, g_strerror(errno));
		return NULL;
	}
	return table_new(file, path, 0, 0);
}

struct table *table_from_bytes(struct span bytes, const char *name)
{
	return table_new(fmemopen(bytes.length ? (void *)bytes.bytes : "", bytes.length, "r"), name,
	                 0, 0);
}

void table_free(struct table *table)
{
	fclose(table->file);
	g_string_chunk_free(table->unquoted);
	g_free(table->cells);
	g_free(table->buffer);
	g_free(table->name);
	g_free(table);
}

static bool find_column(const struct table_row *row, const char *name, size_t *column)
{
	g_autofree char *wanted = header_key(span_of(name));

	for (*column = 0; *column < row->count; ++*column) {
		g_autofree char *key = header_key(row->cells[*column]);

		if (!strcmp(key, wanted))
			return true;
	}
	return false;
}

bool table_find_header(struct table *table, const char *const *names, size_t *columns,
                       GError **error)
{
	struct table_row row;

	while (table_next(table, &row, error)) {
		size_t found = 0;

		while (names[found] && find_column(&row, names[found], &columns[found]))
			found++;
		if (!names[found]) {
			table->width = row.count;
			return true;
		}
	}
	g_autofree char *listed = g_strjoinv(",", (char **)names);

	if (error && !*error)
		error_set(error, "%s: no row is a header with the columns %s", table->name,
		          quote(listed).text);
	return false;
}

bool table_error_at(const struct table *table, size_t line, GError **error)
{
	g_prefix_error(error, "%s:%zu: ", table->name, line);
	return false;
}

char *table_describe_left_out(const char *name, size_t count, size_t first_line, const char *one,
                              const char *many)
{
	return count == 1 ? g_strdup_printf("%s:%zu: left out %s", name, first_line, one)
	                  : g_strdup_printf("%s: left out %zu %s, the first at line %zu", name,
	                                    count, many, first_line);
}

char table_separator(const struct table *table)
{
	return table->separator;
}

static bool needs_quotes(struct span cell)
{
	for (size_t i = 0; i < cell.length; i++)
		if (strchr(",\"\r\n", cell.bytes[i]))
			return true;
	return text_trim(cell).length != cell.length;
}

void table_append_cell(GString *out, struct span cell)
{
	size_t start = out->len;

	if (!needs_quotes(cell)) {
		g_string_append_len(out, cell.bytes, (gssize)cell.length);
		return;
	}
	g_string_set_size(out, start + csv_write(NULL, 0, cell.bytes, cell.length));
	csv_write(out->str + start, out->len - start, cell.bytes, cell.length);
}
