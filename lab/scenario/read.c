/* Reads the CSV files of a scenario's folder. */
#include "common/text.h"
#include "core/protocol/limits.h"
#include "core/value/rate.h"
#include "federation/claim.h"
#include "formats/csv/table.h"
#include "formats/headers.h"
#include "formats/number.h"
#include "lab/scenario/files.h"

#define LONGEST_DELAY (60 * SECOND)

struct reader {
	struct scenario *scenario;
	enum decimal_mark mark;
	GHashTable *wanted; /* "NODE ITEM", for each interest so far */
	size_t asides;      /* the rows that were left out as not data */
	size_t first_aside_line;
};

typedef bool row_reader(struct reader *reader, const struct span *cells, GError **error);

static bool find_node(const struct scenario *scenario, struct span cell, unsigned *node)
{
	g_autofree char *name = g_strndup(cell.bytes, cell.length);

	return scenario_find(scenario, name, node) ||
	       (text_one_of(cell, "source") && scenario_find(scenario, "source", node));
}

static bool enter_node(struct scenario *scenario, struct span cell, unsigned *node, GError **error)
{
	if (!name_check(cell, error))
		return false;
	if (find_node(scenario, cell, node))
		return true;
	if (scenario_repository_count(scenario) >= SCENARIO_MAX_REPOSITORIES)
		return error_set(error, "a scenario can have at most %d repositories",
		                 SCENARIO_MAX_REPOSITORIES);
	g_autofree char *name = g_strndup(cell.bytes, cell.length);

	*node = scenario_add_node(scenario, name);
	return true;
}

static bool read_milliseconds(const struct reader *reader, struct span cell, nanos *delay,
                              GError **error)
{
	struct value number;

	if (!number_read(&number, cell, reader->mark, error))
		return false;
	double seconds = value_to_double(&number) / 1000;

	if (!(seconds >= 0 && seconds <= nanos_to_seconds(LONGEST_DELAY)))
		return error_set(error, "%s is not a delay; write milliseconds, from 0 to %d",
		                 quote_span(cell).text, (int)(LONGEST_DELAY / MILLISECOND));
	*delay = nanos_from_seconds(seconds);
	return true;
}

static bool read_delay(struct reader *reader, const struct span *cells, GError **error)
{
	struct scenario *scenario = reader->scenario;
	unsigned from = 0, to = 0;
	nanos delay = 0;

	if (!enter_node(scenario, cells[0], &from, error) ||
	    !enter_node(scenario, cells[1], &to, error) ||
	    !read_milliseconds(reader, cells[2], &delay, error))
		return false;
	nanos known = scenario_delay(scenario, from, to);

	if (known != NEVER && known != delay)
		return error_set(error,
		                 "the delay between %s and %s is already %g ms; give each pair one "
		                 "delay, which holds in both directions",
		                 quote_span(cells[0]).text, quote_span(cells[1]).text,
		                 1000 * nanos_to_seconds(known));
	scenario_set_delay(scenario, from, to, delay);
	return true;
}

/* Returns the cell's tolerance as a subscription would spell it. */
static char *read_tolerance(const struct reader *reader, struct span cell, GError **error)
{
	bool is_percent = cell.length > 0 && cell.bytes[cell.length - 1] == '%';
	struct value size;

	if (!number_read(&size, (struct span){cell.bytes, cell.length - is_percent}, reader->mark,
	                 error))
		return NULL;
	if (size.kind == VALUE_ABSENT) {
		error_set(error, "the tolerance is missing; write 0 for every change");
		return NULL;
	}
	return g_strconcat(size.text, is_percent ? "%" : "", NULL);
}

static bool read_interest(struct reader *reader, const struct span *cells, GError **error)
{
	struct scenario *scenario = reader->scenario;
	unsigned node;

	if (!name_check(cells[0], error) || !name_check(cells[1], error))
		return false;
	if (!find_node(scenario, cells[0], &node) || node < scenario_source_count(scenario))
		return error_set(error, "%s is not one of the repositories in delays.csv",
		                 quote_span(cells[0]).text);
	if (scenario->interests->len == SCENARIO_MAX_INTERESTS)
		return error_set(error, "a scenario can have at most %d interests",
		                 SCENARIO_MAX_INTERESTS);
	g_autofree char *item = g_strndup(cells[1].bytes, cells[1].length);

	if (!g_hash_table_add(reader->wanted, g_strdup_printf("%u %s", node, item)))
		return error_set(error, "%s already wants %s; keep one of the two rows",
		                 quote_span(cells[0]).text, quote(item).text);
	g_autofree char *tolerance = read_tolerance(reader, cells[2], error);

	return tolerance && scenario_add_interest(scenario, node, item, tolerance, error);
}

static bool read_uplink(struct reader *reader, const struct span *cells, GError **error)
{
	unsigned node;
	double rate;

	if (!name_check(cells[0], error))
		return false;
	if (!find_node(reader->scenario, cells[0], &node))
		return error_set(error, "%s is not one of the nodes in delays.csv",
		                 quote_span(cells[0]).text);
	if (scenario_uplink(reader->scenario, node) > 0)
		return error_set(error, "%s already has an uplink; keep one of the two rows",
		                 quote_span(cells[0]).text);
	if (!rate_parse(cells[1], &rate, error))
		return false;
	scenario_set_uplink(reader->scenario, node, rate);
	return true;
}

static bool read_source(struct reader *reader, const struct span *cells, GError **error)
{
	struct scenario *scenario = reader->scenario;
	unsigned source;

	if (!claim_check_name(cells[0], error) || !claim_check_name(cells[1], error))
		return false;
	g_autofree char *name = g_strndup(cells[0].bytes, cells[0].length);
	g_autofree char *prefix = g_strndup(cells[1].bytes, cells[1].length);

	if (!scenario_find(scenario, name, &source))
		source = scenario_add_source(scenario, name);
	if (source == SCENARIO_MAX_SOURCES)
		return error_set(error, "a scenario can have at most %d sources",
		                 SCENARIO_MAX_SOURCES);
	if (g_strv_length((GStrv)scenario_prefixes(scenario, source)) == MAX_PREFIXES)
		return error_set(error, "a source may own at most %d prefixes", MAX_PREFIXES);
	if (strcmp(prefix, THE_REST) != 0 && g_str_has_suffix(prefix, THE_REST))
		return error_set(error, "%s is a pattern; write the prefix without its *",
		                 quote(prefix).text);
	return scenario_add_prefix(scenario, source, strcmp(prefix, THE_REST) ? prefix : "") ||
	       error_set(error, "%s already has an owner; keep one of the two rows",
	                 quote(prefix).text);
}

/* The column's decimal mark, taken from the first number in which it is unambiguous. */
static enum decimal_mark find_decimal_mark(struct table *file, size_t column)
{
	enum decimal_mark mark = DECIMAL_UNKNOWN;

	for (struct table_row row; !mark && table_next(file, &row, NULL);)
		mark = number_proven_mark(table_cell(&row, column));
	return mark;
}

/* Whether the row has units, the header again, a comment, a footer or a total, as a trace may. */
static bool is_aside(const struct table_row *row, const char *header, struct span number,
                     bool is_full)
{
	g_autofree char *first = text_copy(row->cells[0]), *last = text_copy(number);
	bool is_total = false;

	for (size_t i = 0; i < row->count; i++)
		is_total |= text_one_of(row->cells[i], TOTAL_LABELS);
	if (strpbrk(last, "0123456789"))
		return !is_full && (is_total || *first == '#');
	return text_one_of(number, header) ||
	       header_is(last, "ms|milliseconds|usd|percent|bits|text") ||
	       (*last && strchr("([", *last)) ||
	       (!is_full && (!g_ascii_isalnum(*first) || is_total)) ||
	       (strchr(first, ' ') && table_check_width(row, 1, NULL));
}

static bool read_cells(struct reader *reader, const struct file_format *format,
                       row_reader *read_row, const struct table_row *row, const size_t *columns,
                       GError **error)
{
	struct span cells[MOST_COLUMNS];
	const char *empty = NULL;
	size_t last = 0;

	for (size_t i = 0; format->columns[i]; last = i++) {
		cells[i] = table_cell(row, columns[i]);
		empty = empty || cells[i].length > 0 ? empty : format->columns[i];
	}
	if ((empty || format != &sources_format) &&
	    is_aside(row, format->columns[last], table_cell(row, columns[last]), !empty)) {
		if (reader->asides++ == 0)
			reader->first_aside_line = row->line;
		return true;
	}
	if (empty)
		return error_set(error,
		                 "the column \"%s\" is empty; fill it in, or take the row out",
		                 empty);
	return read_row(reader, cells, error);
}

static bool read_file(struct scenario *scenario, const struct file_format *format,
                      row_reader *read_row, const char *path, GError **error)
{
	struct table *file = table_open(path, error);
	g_autoptr(GHashTable) wanted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct reader reader = {.scenario = scenario, .wanted = wanted};
	size_t columns[MOST_COLUMNS], last = g_strv_length((char **)format->columns) - 1;
	GError *failure = NULL;

	if (!file)
		return false;
	if (table_find_header(file, format->columns, columns, &failure)) {
		reader.mark = find_decimal_mark(file, columns[last]);
		table_rewind(file);
		table_find_header(file, format->columns, columns, &failure);
	}
	for (struct table_row row; !failure && table_next(file, &row, &failure);)
		if (!read_cells(&reader, format, read_row, &row, columns, &failure))
			table_error_at(file, row.line, &failure);
	table_free(file);
	if (reader.asides > 0)
		g_ptr_array_add(scenario->notes, table_describe_left_out(path, reader.asides,
		                                                         reader.first_aside_line,
		                                                         "a row that is not data",
		                                                         "rows that are not data"));
	if (failure)
		g_propagate_error(error, failure);
	return !failure;
}

static bool check_delays(const struct scenario *scenario, const char *path, GError **error)
{
	if (scenario_repository_count(scenario) == 0)
		return error_set(error, "%s has no delays; add a row such as source,r1,25",
		                 quote(path).text);
	for (unsigned a = 0; a < scenario->names->len; a++)
		for (unsigned b = a + 1; b < scenario->names->len; b++)
			if (scenario_delay(scenario, a, b) == NEVER)
				return error_set(
					error,
					"%s has no delay between %s and %s; every pair of "
					"nodes needs one%s",
					quote(path).text, quote(node_name(scenario, a)).text,
					quote(node_name(scenario, b)).text,
					!strcmp(node_name(scenario, a), "source")
						? ", and the source must be named \"source\""
						: "");
	return true;
}

static bool read_delays(struct scenario *scenario, const char *path, GError **error)
{
	return read_file(scenario, &delays_format, read_delay, path, error) &&
	       check_delays(scenario, path, error);
}

struct scenario *scenario_read_delays(const char *path, GError **error)
{
	g_autoptr(scenario_type) read = scenario_new();

	return read_delays(read, path, error) ? g_steal_pointer(&read) : NULL;
}

static bool read_sources(struct scenario *scenario, const char *folder, GError **error)
{
	g_autofree char *path = g_build_filename(folder, sources_format.name, NULL);

	if (!g_file_test(path, G_FILE_TEST_EXISTS))
		scenario_share_out(scenario, 1, NULL, 0);
	else if (!read_file(scenario, &sources_format, read_source, path, error))
		return false;
	return scenario_source_count(scenario) > 0 ||
	       error_set(error, "%s has no sources; add a row such as london,fx/",
	                 quote(path).text);
}

static int compare_nodes(const void *a, const void *b)
{
	return (int)((const struct interest *)a)->node - (int)((const struct interest *)b)->node;
}

struct scenario *scenario_read(const char *folder, GError **error)
{
	g_autofree char *delays = g_build_filename(folder, delays_format.name, NULL);
	g_autofree char *interests = g_build_filename(folder, interests_format.name, NULL);
	g_autofree char *uplinks = g_build_filename(folder, uplinks_format.name, NULL);

	if (g_file_test(folder, G_FILE_TEST_IS_REGULAR)) {
		error_set(error, "%s is a file; name the folder that holds %s and %s",
		          quote(folder).text, delays_format.name, interests_format.name);
		return NULL;
	}
	g_autoptr(scenario_type) read = scenario_new();

	if (!read_sources(read, folder, error) || !read_delays(read, delays, error) ||
	    !read_file(read, &interests_format, read_interest, interests, error))
		return NULL;
	if (g_file_test(uplinks, G_FILE_TEST_EXISTS) &&
	    !read_file(read, &uplinks_format, read_uplink, uplinks, error))
		return NULL;
	g_array_sort(read->interests, compare_nodes);
	return g_steal_pointer(&read);
}
