#include "formats/json/flatten.h"

#include "common/scratch.h"
#include "common/text.h"
#include "formats/cell.h"
#include "formats/csv/table.h"
#include "formats/headers.h"
#include "formats/json/json.h"
#include "formats/time/timestamp.h"

#define TIME_ARRAYS "index|labels|ticks|times|dates|timestamps"

enum { CHUNK = 1 << 16, HEAD = 256, MOST_COLUMNS = 10000 };

/* An array, or an object whose keys are dates. */
struct branch {
	json_object *value;
	char *path;
	json_object *names;         /* of the cells in its rows; may be NULL */
	const struct branch *times; /* the parallel array that has its times; may be NULL */
};

struct flattener {
	GPtrArray *columns;
	GHashTable *places; /* a column's name -> its place, from 1 */
	char *chosen_paths; /* each between commas */
	struct span *cells; /* of the current row */
	GArray *filled;     /* the places of those cells, the outermost record's first */
	GArray *branches;   /* of the record that is being gathered; else NULL */
	const char *list;   /* that the current row is in, if its paths do not show that */
	size_t line;
	GString *row;
	FILE *out;
	GError *error;
};

bool flatten_applies(FILE *file)
{
	char head[HEAD] = "";

	return fread(head, 1, sizeof(head) - 1, file) && !fseek(file, 0, SEEK_SET) &&
	       g_regex_match_simple("^(\\xef\\xbb\\xbf)?\\s*([#/`].*\\n\\s*)*"
	                            "(\\{\\s*[\"}]|\\[\\s*([][{\"]|[0-9.]+\\s*,))",
	                            head, G_REGEX_RAW, 0);
}

/* A top-level array adds nothing to a path, so its records are named as in JSON Lines. */
static char *path_join(const char *path, const char *key)
{
	if (!path[strspn(path, "[]")])
		return g_strdup(key);
	return g_strconcat(path, ".", key, NULL);
}

/* The path of the innermost list, with `tail` after it. */
static char *list_of(const struct flattener *flattener, const char *path, const char *tail)
{
	const char *last = g_strrstr(path, "[]");

	return flattener->list
	               ? g_strconcat(flattener->list, tail, NULL)
	               : g_strdup_printf("%.*s%s", last ? (int)(last + 2 - path) : 0, path, tail);
}

static void set_cell(struct flattener *flattener, const char *path, struct span text)
{
	size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(flattener->places, path));

	if (!place && flattener->columns->len == MOST_COLUMNS) {
		if (!flattener->error)
			error_set(&flattener->error, "there are more fields than the limit of %d",
			          MOST_COLUMNS);
		return;
	}
	if (!place) {
		char *column[] = {g_strdup(path), list_of(flattener, path, ""), NULL};

		g_ptr_array_add(flattener->columns, g_memdup2(column, sizeof(column)));
		place = flattener->columns->len;
		g_hash_table_insert(flattener->places, column[0], GSIZE_TO_POINTER(place));
	}
	flattener->cells[place - 1] = text;
	g_array_append_val(flattener->filled, place);
}

/* Empties all but the first `kept` of the cells that have been set. */
static void clear_cells(struct flattener *flattener, guint kept)
{
	for (guint i = kept; i < flattener->filled->len; i++)
		flattener->cells[g_array_index(flattener->filled, size_t, i) - 1].length = 0;
	g_array_set_size(flattener->filled, kept);
}

static void write_row(struct flattener *flattener)
{
	GString *row = flattener->row;

	g_string_printf(row, "%zu", flattener->line);
	for (size_t i = 0; i < flattener->columns->len; i++) {
		g_string_append_c(row, ',');
		if (flattener->cells[i].length > 0)
			table_append_cell(row, flattener->cells[i]);
	}
	g_string_append_c(row, '\n');
	if (!flattener->error)
		scratch_write(flattener->out, row->str, row->len, &flattener->error);
}

static bool is_date(struct span text)
{
	struct timestamp timestamp;

	return text.length > 0 && g_ascii_isdigit(text.bytes[0]) &&
	       (timestamp_read_digits(&timestamp, text, text.length > 4) ||
	        (timestamp_read(&timestamp, text, &(struct timestamp_style){0}, NULL) &&
	         (timestamp.has_date || timestamp_is_recent(timestamp.time))));
}

static size_t length_of(json_object *value)
{
	return json_object_is_type(value, json_type_array) ? json_object_array_length(value) : 0;
}

static json_object *at(json_object *array, size_t index)
{
	return index < length_of(array) ? json_object_array_get_idx(array, index) : NULL;
}

/* Whether the user has named the path; or, if `mark` is a dot, an element of it. */
static bool is_chosen(const struct flattener *flattener, const char *path, char mark)
{
	g_autofree char *start = g_strdup_printf(",%s%c", path, mark);
	const char *found = strstr(flattener->chosen_paths, start);

	return found && (mark != '.' || g_ascii_isdigit(found[strlen(start)]));
}

static bool is_header(json_object *array)
{
	for (size_t i = 0; i < length_of(array); i++)
		if (json_is_container(at(array, i)) ||
		    cell_kind(json_text(at(array, i))) != CELL_TEXT)
			return false;
	return length_of(array) > 0;
}

static void gather(struct flattener *flattener, json_object *value, const char *path,
                   json_object *names);

static void gather_cells(struct flattener *flattener, json_object *array, const char *path,
                         json_object *names)
{
	for (size_t i = 0; i < length_of(array) && !flattener->error; i++) {
		g_autofree char *inner =
			length_of(names) == length_of(array)
				? path_join(path, json_object_get_string(at(names, i)))
				: g_strdup_printf("%s.%zu", *path ? path : "[]", i);

		if (flattener->branches)
			gather(flattener, at(array, i), inner, NULL);
		else
			set_cell(flattener, inner, json_text(at(array, i)));
	}
}

static void gather_members(struct flattener *flattener, json_object *object, const char *path)
{
	struct json_object_iter each;
	json_object *names = NULL;

	json_object_object_foreachC(object, each)
	{
		if (is_header(each.val) &&
		    header_is(each.key, "columns|columnnames|fields|header|headers"))
			names = each.val;
	}
	json_object_object_foreachC(object, each)
	{
		g_autofree char *inner = path_join(path, each.key);

		if (!names || each.val != names)
			gather(flattener, each.val, inner, names);
	}
}

/* Sets a record's cells, and puts aside whatever may hold further rows. */
static void gather(struct flattener *flattener, json_object *value, const char *path,
                   json_object *names)
{
	const struct lh_table *members = json_object_get_object(value);
	bool is_list = json_is_container(at(value, 0));

	if (!json_is_container(value)) {
		set_cell(flattener, path, json_text(value));
	} else if (members && !(members->head && is_date(span_of(members->head->k)))) {
		gather_members(flattener, value, path);
	} else if (!members && (is_chosen(flattener, path, '.') ||
	                        (!is_list && g_str_has_suffix(path, "[]")))) {
		gather_cells(flattener, value, path, names);
	} else {
		g_autofree char *inner = g_strconcat(path, is_list ? "[]" : NULL, NULL);

		if (is_list && length_of(value) == 1)
			gather(flattener, at(value, 0), inner, names);
		else if (members || length_of(value) > 0)
			g_array_append_vals(
				flattener->branches,
				&(struct branch){value, g_steal_pointer(&inner), names, NULL}, 1);
	}
}

static bool is_plain_array(const struct branch *branch)
{
	return length_of(branch->value) > 0 && !json_is_container(at(branch->value, 0));
}

/* Cuts the last key off a path. Returns false if the path was empty. */
static bool step_out(char *path)
{
	char *dot = strrchr(path, '.');
	bool had_key = *path;

	*(dot ? dot : path) = '\0';
	return had_key;
}

/* The user's choice of time is the first of the chosen paths. */
static bool holds_times(const struct flattener *flattener, const struct branch *branch)
{
	const char *chosen = flattener->chosen_paths + 1;

	return is_plain_array(branch) &&
	       (header_time_rank(branch->path) || header_ends_in(branch->path, TIME_ARRAYS) ||
	        (*branch->path &&
	         span_equals(span_of(branch->path), (struct span){chosen, strcspn(chosen, ",")})));
}

/*
 * Finds each object's array of times: the user's choice, or else the first. Objects that repeat the
 * same times share one array, and so are one table. Returns the array of the first such object.
 */
static struct branch *find_times(const struct flattener *flattener, struct branch *all, guint count,
                                 GHashTable *by_object)
{
	struct branch *first = NULL;

	for (guint i = 0; i < count; i++) {
		if (!holds_times(flattener, &all[i]))
			continue;
		g_autofree char *object = g_strdup(all[i].path);

		step_out(object);
		struct branch *earlier = g_hash_table_lookup(by_object, object);

		if (earlier && !is_chosen(flattener, all[i].path, ','))
			continue;
		if (!first || earlier == first)
			first = &all[i];
		g_hash_table_insert(by_object, g_steal_pointer(&object),
		                    json_object_equal(all[i].value, first->value) ? first
		                                                                  : &all[i]);
	}
	return first;
}

/*
 * Arrays side by side are columns if one of them holds times. Each goes with the times in its own
 * object, or else in the nearest object around it, or else with the first. Returns whether any do.
 */
static bool match_times(const struct flattener *flattener, struct branch *all, guint count)
{
	if (count == 0)
		return false;
	g_autoptr(GHashTable) by_object =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	const struct branch *first = find_times(flattener, all, count, by_object);

	for (guint i = 0; first && i < count; i++) {
		g_autofree char *object = g_strdup(all[i].path);

		while (!all[i].times && step_out(object))
			all[i].times = g_hash_table_lookup(by_object, object);
		all[i].times = all[i].times ? all[i].times : first;
	}
	return first;
}

static void write_record(struct flattener *flattener, json_object *value, const char *path,
                         json_object *names);

static void write_parallel(struct flattener *flattener, const GArray *branches,
                           const struct branch *times)
{
	const size_t length = length_of(times->value);
	const guint outer = flattener->filled->len;

	for (size_t row = 0; row < length && !flattener->error; row++) {
		for (guint i = 0; i < branches->len; i++) {
			const struct branch *each = &g_array_index(branches, struct branch, i);

			if (each->times != times || length_of(each->value) != length)
				continue;
			if (is_plain_array(each))
				set_cell(flattener, each->path, json_text(at(each->value, row)));
			else if (each->names)
				gather_cells(flattener, at(each->value, row), "", each->names);
		}
		write_row(flattener);
		clear_cells(flattener, outer);
	}
}

/* A list of arrays may start with its header, as a table does. */
static void write_list(struct flattener *flattener, const struct branch *list)
{
	bool has_header = !list->names && is_header(at(list->value, 0));

	for (size_t i = has_header; i < length_of(list->value); i++)
		write_record(flattener, at(list->value, i), list->path,
		             has_header ? at(list->value, 0) : list->names);
}

/* Writes an object whose keys are dates. One of several is a series, named by its key. */
static void write_dated(struct flattener *flattener, const struct branch *object, bool is_alone)
{
	const char *path = is_alone ? object->path : "value";

	if (!is_alone)
		set_cell(flattener, "series", header_leaf(object->path));
	json_object_object_foreach(object->value, key, member)
	{
		set_cell(flattener, "date", span_of(key));
		write_record(flattener, member, json_is_container(member) ? "" : path, NULL);
	}
}

static void write_branches(struct flattener *flattener, const GArray *branches)
{
	struct branch *all = (void *)branches->data;
	const bool has_times = match_times(flattener, all, branches->len);
	const char *outer = flattener->list;
	size_t lists = 0;

	for (guint i = 0; !has_times && i < branches->len; i++) {
		lists += !is_plain_array(&all[i]);
		if (is_plain_array(&all[i]))
			gather_cells(flattener, all[i].value, all[i].path, NULL);
	}
	for (guint i = 0; i < branches->len; i++) {
		g_autofree char *list = NULL;

		if (all[i].times == &all[i]) {
			list = g_strconcat(outer ? outer : "", all[i].path, "[]", NULL);
			flattener->list = list;
			write_parallel(flattener, branches, &all[i]);
		} else if (!has_times && !length_of(all[i].value)) {
			list = list_of(flattener, all[i].path, "[]");
			flattener->list = list;
			write_dated(flattener, &all[i], lists == 1);
		} else if (!has_times && !is_plain_array(&all[i])) {
			write_list(flattener, &all[i]);
		}
		flattener->list = outer;
	}
	if (!has_times && lists == 0)
		write_row(flattener);
}

static void write_record(struct flattener *flattener, json_object *value, const char *path,
                         json_object *names)
{
	g_autoptr(GArray) branches = g_array_new(FALSE, FALSE, sizeof(struct branch));
	const guint outer = flattener->filled->len;

	flattener->branches = branches;
	gather(flattener, value, path, names);
	flattener->branches = NULL;
	write_branches(flattener, branches);
	clear_cells(flattener, outer);
	for (guint i = 0; i < branches->len; i++)
		g_free(g_array_index(branches, struct branch, i).path);
}

/* Passes over comments between values. Returns whether a value is left unfinished. */
static bool flatten_piece(struct flattener *flattener, struct json_stream *stream,
                          struct span piece, bool is_open)
{
	if (!is_open && piece.length > 0 && strchr("#/`", piece.bytes[0]))
		return false;
	while (!flattener->error && (is_open ? piece : text_trim(piece)).length > 0) {
		g_autoptr(json_object) value = NULL;
		enum json_step step = json_stream_parse(stream, &piece, &value, &flattener->error);

		is_open = step == JSON_NEEDS_MORE;
		if (step == JSON_HAS_VALUE)
			write_record(flattener, value, "", NULL);
	}
	return is_open;
}

static void flatten_file(struct flattener *flattener, FILE *file)
{
	struct json_stream *stream = json_stream_new();
	char piece[CHUNK];
	bool is_open = false;
	bool has_line_ended = false;

	text_rewind(file);
	while (!flattener->error && fgets(piece, sizeof(piece), file)) {
		flattener->line += has_line_ended;
		has_line_ended = g_str_has_suffix(piece, "\n");
		if (!has_line_ended && strlen(piece) < sizeof(piece) - 1 && !feof(file))
			error_set(&flattener->error, "this is not text: it has a NUL byte");
		is_open = flatten_piece(flattener, stream, span_of(piece), is_open);
	}
	if (!flattener->error && (is_open || ferror(file)))
		error_set(&flattener->error, "the JSON ends too soon");
	json_stream_free(stream);
}

FILE *flatten_json(FILE *file, const char *name, const char *chosen_paths, GPtrArray *columns,
                   GError **error)
{
	g_autoptr(FILE) out = scratch_new(error);

	if (!out)
		return NULL;
	g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
	g_autofree char *paths = g_strconcat(",", chosen_paths, ",", NULL);
	g_autofree struct span *cells = g_new0(struct span, MOST_COLUMNS);
	g_autoptr(GArray) filled = g_array_new(FALSE, FALSE, sizeof(size_t));
	g_autoptr(GString) row = g_string_new(NULL);
	struct flattener flattener = {columns, places,    paths,      cells,
	                              filled,  .line = 1, .row = row, .out = out};

	flatten_file(&flattener, file);
	if (!flattener.error && scratch_finish(out, &flattener.error))
		return g_steal_pointer(&out);
	g_propagate_prefixed_error(error, flattener.error, "%s:%zu: ", name, flattener.line);
	return NULL;
}
