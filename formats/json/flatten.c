#include "formats/json/flatten.h"

#include "common/scratch.h"
#include "common/text.h"
#include "formats/cell.h"
#include "formats/csv/table.h"
#include "formats/headers.h"
#include "formats/json/json.h"
#include "formats/time/timestamp.h"

enum { CHUNK = 1 << 16, HEAD = 256, MOST_COLUMNS = 10000 };

struct flattener {
	GPtrArray *columns;
	GHashTable *places; /* a column's name -> its place, from 1 */
	char *chosen_paths; /* each with a comma in front */
	struct span *cells; /* of the current row */
	const char *list;   /* that the current row is in, if its paths do not show that */
	size_t line;
	GString *row;
	FILE *out;
	GError *error;
};

struct branch {
	json_object *value;
	char *path;
	json_object *names; /* of the cells of a list's rows; may be NULL */
};

/* What one record holds. */
struct record {
	GArray *filled; /* places of the cells that it set */
	GArray *lists;  /* branches that hold further records */
	GArray *arrays; /* branches that hold only scalars */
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

static void set_cell(struct flattener *flattener, struct record *record, const char *path,
                     struct span text)
{
	size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(flattener->places, path));

	if (!place && flattener->columns->len == MOST_COLUMNS) {
		if (!flattener->error)
			error_set(&flattener->error, "there are more fields than the limit of %d",
			          MOST_COLUMNS);
		return;
	}
	if (!place) {
		const char *bracket = g_strrstr(path, "[]");
		g_autofree char *list = g_strndup(path, bracket ? (size_t)(bracket + 2 - path) : 0);
		char **column = g_strdupv((char *[]){
			(char *)path, flattener->list ? (char *)flattener->list : list, NULL});

		g_ptr_array_add(flattener->columns, column);
		place = flattener->columns->len;
		g_hash_table_insert(flattener->places, column[0], GSIZE_TO_POINTER(place));
	}
	flattener->cells[place - 1] = text;
	g_array_append_val(record->filled, place);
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

static bool is_keyed_by_date(json_object *object)
{
	const struct lh_entry *first = lh_table_head(json_object_get_object(object));

	return first && is_date(span_of(lh_entry_k(first)));
}

/* Whether the user has named the path, or with `is_indexed` an element of it. */
static bool is_chosen(const struct flattener *flattener, const char *path, bool is_indexed)
{
	g_autofree char *start = g_strconcat(",", path, is_indexed ? "." : ",", NULL);
	const char *found = strstr(flattener->chosen_paths, start);

	return found && (!is_indexed || g_ascii_isdigit(found[strlen(start)]));
}

static size_t length_of(json_object *value)
{
	return json_object_is_type(value, json_type_array) ? json_object_array_length(value) : 0;
}

/* A name is text, or an object that has one. NULL for anything else. */
static const char *name_at(json_object *names, size_t index)
{
	json_object *name =
		index < length_of(names) ? json_object_array_get_idx(names, index) : NULL;

	if (json_object_is_type(name, json_type_object))
		name = json_object_object_get(name, "name");
	return name && !json_is_container(name) && cell_kind(json_text(name)) == CELL_TEXT
	               ? json_object_get_string(name)
	               : NULL;
}

static void add_branch(GArray *branches, json_object *value, const char *path, json_object *names)
{
	g_array_append_vals(branches, &(struct branch){value, g_strdup(path), names}, 1);
}

static void gather(struct flattener *flattener, struct record *record, struct branch branch);

static void gather_cells(struct flattener *flattener, struct record *record, struct branch array)
{
	for (size_t i = 0; i < length_of(array.value) && !flattener->error; i++) {
		const char *name = length_of(array.names) == length_of(array.value)
		                           ? name_at(array.names, i)
		                           : NULL;
		g_autofree char *inner =
			name ? path_join(array.path, name)
			     : g_strdup_printf("%s.%zu", *array.path ? array.path : "[]", i);

		gather(flattener, record,
		       (struct branch){json_object_array_get_idx(array.value, i), .path = inner});
	}
}

static void gather_array(struct flattener *flattener, struct record *record, struct branch array)
{
	g_autofree char *inner = g_strconcat(array.path, "[]", NULL);
	json_object *first = json_object_array_get_idx(array.value, 0);

	if (is_chosen(flattener, array.path, true) ||
	    (!json_is_container(first) && g_str_has_suffix(array.path, "[]")))
		gather_cells(flattener, record, array);
	else if (!json_is_container(first))
		add_branch(record->arrays, array.value, array.path, NULL);
	else if (length_of(array.value) == 1)
		gather(flattener, record, (struct branch){first, inner, array.names});
	else
		add_branch(record->lists, array.value, inner, array.names);
}

static void gather_object(struct flattener *flattener, struct record *record, struct branch object)
{
	struct json_object_iter each;
	json_object *names = NULL;

	json_object_object_foreachC(object.value, each)
	{
		if (length_of(each.val) &&
		    header_is(each.key, "columns|columnnames|fields|header|headers"))
			names = name_at(each.val, 0) ? each.val : names;
	}
	json_object_object_foreachC(object.value, each)
	{
		g_autofree char *inner = path_join(object.path, each.key);

		if (!names || each.val != names)
			gather(flattener, record, (struct branch){each.val, inner, names});
	}
}

static void gather(struct flattener *flattener, struct record *record, struct branch branch)
{
	if (!json_is_container(branch.value))
		set_cell(flattener, record, branch.path, json_text(branch.value));
	else if (json_object_is_type(branch.value, json_type_array))
		gather_array(flattener, record, branch);
	else if (is_keyed_by_date(branch.value))
		add_branch(record->lists, branch.value, branch.path, NULL);
	else
		gather_object(flattener, record, branch);
}

/* Arrays side by side are columns if one of them holds times. Returns their length, or else 0. */
static size_t parallel_length(const struct flattener *flattener, const struct record *record)
{
	size_t length = 0;

	for (guint i = 0; i < record->arrays->len; i++) {
		const struct branch *array = &g_array_index(record->arrays, struct branch, i);
		size_t own = length_of(array->value);

		if (own && is_chosen(flattener, array->path, false))
			return own;
		if (own && !length &&
		    (header_time_rank(array->path) ||
		     (own > 1 && is_date(json_text(json_object_array_get_idx(array->value, 0))) &&
		      is_date(json_text(json_object_array_get_idx(array->value, own - 1))))))
			length = own;
	}
	return length;
}

static void write_record(struct flattener *flattener, struct branch branch, const char *date);

static void write_parallel(struct flattener *flattener, struct record *record, size_t length)
{
	const struct branch *list =
		record->lists->len == 1 ? (struct branch *)record->lists->data : NULL;

	for (size_t row = 0; row < length && !flattener->error; row++) {
		for (guint i = 0; i < record->arrays->len; i++) {
			const struct branch *array =
				&g_array_index(record->arrays, struct branch, i);

			if (length_of(array->value) == length)
				set_cell(flattener, record, array->path,
				         json_text(json_object_array_get_idx(array->value, row)));
		}
		if (list && length_of(list->value) == length)
			write_record(flattener,
			             (struct branch){json_object_array_get_idx(list->value, row),
			                             list->path, list->names},
			             NULL);
		else
			write_row(flattener);
	}
}

/* A list of arrays may start with its header, as a table does. */
static void write_list(struct flattener *flattener, struct branch list)
{
	json_object *first = json_object_array_get_idx(list.value, 0);
	size_t names = 0;

	while (!list.names && name_at(first, names) &&
	       !json_is_container(json_object_array_get_idx(first, names)))
		names++;
	bool has_header = names > 1 && names == length_of(first);

	for (size_t i = has_header; i < length_of(list.value); i++)
		write_record(flattener,
		             (struct branch){json_object_array_get_idx(list.value, i), list.path,
		                             has_header ? first : list.names},
		             NULL);
}

/* The path names the series, so it is left out only if there is no other. */
static void write_dated(struct flattener *flattener, struct branch object, bool is_alone)
{
	struct json_object_iter each;

	json_object_object_foreachC(object.value, each)
	{
		write_record(
			flattener,
			(struct branch){each.val, .path = is_alone && json_is_container(each.val)
		                                                  ? ""
		                                                  : object.path},
			each.key);
	}
}

static void write_rows(struct flattener *flattener, struct record *record, const char *path)
{
	const char *outer = flattener->list;
	g_autofree char *list = g_strconcat(outer ? outer : path, "[]", NULL);
	size_t length = parallel_length(flattener, record);

	for (guint i = 0; !length && i < record->arrays->len; i++)
		gather_cells(flattener, record, g_array_index(record->arrays, struct branch, i));
	for (guint i = 0; !length && i < record->lists->len; i++) {
		struct branch each = g_array_index(record->lists, struct branch, i);

		flattener->list = length_of(each.value) ? outer : list;
		if (length_of(each.value))
			write_list(flattener, each);
		else
			write_dated(flattener, each, record->lists->len == 1);
	}
	flattener->list = list;
	if (length)
		write_parallel(flattener, record, length);
	else if (record->lists->len == 0)
		write_row(flattener);
	flattener->list = outer;
}

static void branch_clear(void *branch)
{
	g_free(((struct branch *)branch)->path);
}

static GArray *branches_new(void)
{
	GArray *branches = g_array_new(FALSE, FALSE, sizeof(struct branch));

	g_array_set_clear_func(branches, branch_clear);
	return branches;
}

static void write_record(struct flattener *flattener, struct branch branch, const char *date)
{
	g_autoptr(GArray) filled = g_array_new(FALSE, FALSE, sizeof(size_t));
	g_autoptr(GArray) lists = branches_new();
	g_autoptr(GArray) arrays = branches_new();
	struct record record = {filled, lists, arrays};

	if (flattener->error)
		return;
	if (date)
		set_cell(flattener, &record, "date", span_of(date));
	gather(flattener, &record, branch);
	write_rows(flattener, &record, branch.path);
	for (guint i = 0; i < filled->len; i++)
		flattener->cells[g_array_index(filled, size_t, i) - 1].length = 0;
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
			write_record(flattener, (struct branch){value, .path = ""}, NULL);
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
	struct flattener flattener = {
		.columns = columns,
		.places = g_hash_table_new(g_str_hash, g_str_equal),
		.chosen_paths = g_strconcat(",", chosen_paths, ",", NULL),
		.cells = g_new0(struct span, MOST_COLUMNS),
		.line = 1,
		.row = g_string_new(NULL),
		.out = out,
	};

	flatten_file(&flattener, file);
	g_hash_table_unref(flattener.places);
	g_free(flattener.chosen_paths);
	g_free(flattener.cells);
	g_string_free(flattener.row, TRUE);
	if (!flattener.error && scratch_finish(out, &flattener.error))
		return g_steal_pointer(&out);
	g_propagate_prefixed_error(error, flattener.error, "%s:%zu: ", name, flattener.line);
	return NULL;
}
