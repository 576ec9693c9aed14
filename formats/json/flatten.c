#include "formats/json/flatten.h"

#include "common/scratch.h"
#include "common/text.h"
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
	size_t line;
	GString *row;
	FILE *out;
	GError *error;
};

struct branch {
	json_object *value;
	char *path;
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
		char *name = g_strdup(path);

		g_ptr_array_add(flattener->columns, name);
		place = flattener->columns->len;
		g_hash_table_insert(flattener->places, name, GSIZE_TO_POINTER(place));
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

static bool is_keyed_by_time(json_object *object)
{
	struct timestamp timestamp;

	json_object_object_foreach(object, key, member)
	{
		(void)member;
		return g_ascii_isdigit(key[0]) &&
		       timestamp_read(&timestamp, span_of(key), &(struct timestamp_style){0},
		                      NULL) &&
		       (timestamp.has_date || timestamp_is_recent(timestamp.time));
	}
	return false;
}

static bool is_indexed_by_user(const struct flattener *flattener, const char *path)
{
	g_autofree char *start = g_strconcat(",", path, ".", NULL);
	const char *found = strstr(flattener->chosen_paths, start);

	return found && g_ascii_isdigit(found[strlen(start)]);
}

static void add_branch(GArray *branches, json_object *value, const char *path)
{
	g_array_append_vals(branches, &(struct branch){value, g_strdup(path)}, 1);
}

static void gather(struct flattener *flattener, struct record *record, json_object *value,
                   const char *path);

static void gather_by_index(struct flattener *flattener, struct record *record, json_object *array,
                            const char *path)
{
	for (size_t i = 0; i < json_object_array_length(array) && !flattener->error; i++) {
		g_autofree char *inner = g_strdup_printf("%s.%zu", *path ? path : "[]", i);

		gather(flattener, record, json_object_array_get_idx(array, i), inner);
	}
}

static void gather_array(struct flattener *flattener, struct record *record, json_object *array,
                         const char *path)
{
	g_autofree char *inner = g_strconcat(path, "[]", NULL);

	if (is_indexed_by_user(flattener, path))
		gather_by_index(flattener, record, array, path);
	else if (!json_is_container(json_object_array_get_idx(array, 0)))
		add_branch(record->arrays, array, path);
	else if (json_object_array_length(array) == 1)
		gather(flattener, record, json_object_array_get_idx(array, 0), inner);
	else
		add_branch(record->lists, array, inner);
}

static void gather(struct flattener *flattener, struct record *record, json_object *value,
                   const char *path)
{
	if (!json_is_container(value)) {
		set_cell(flattener, record, path, json_text(value));
	} else if (json_object_is_type(value, json_type_array)) {
		gather_array(flattener, record, value, path);
	} else if (is_keyed_by_time(value)) {
		add_branch(record->lists, value, path);
	} else {
		json_object_object_foreach(value, key, member)
		{
			g_autofree char *inner = path_join(path, key);

			gather(flattener, record, member, inner);
		}
	}
}

/* Arrays side by side are columns if one of them holds times. Returns their length, or else 0. */
static size_t parallel_length(const struct record *record)
{
	for (guint i = 0; i < record->arrays->len; i++) {
		const struct branch *array = &g_array_index(record->arrays, struct branch, i);

		if (text_one_of(header_leaf(array->path),
		                "t|time|times|timestamp|timestamps|date|dates"))
			return json_object_array_length(array->value);
	}
	return 0;
}

static void write_parallel(struct flattener *flattener, struct record *record, size_t length)
{
	for (size_t row = 0; row < length && !flattener->error; row++) {
		for (guint i = 0; i < record->arrays->len; i++) {
			const struct branch *array =
				&g_array_index(record->arrays, struct branch, i);

			if (json_object_array_length(array->value) == length)
				set_cell(flattener, record, array->path,
				         json_text(json_object_array_get_idx(array->value, row)));
		}
		write_row(flattener);
	}
}

static void write_record(struct flattener *flattener, json_object *value, const char *path,
                         const char *date);

static void write_list(struct flattener *flattener, const struct branch *list)
{
	if (json_object_is_type(list->value, json_type_array)) {
		for (size_t i = 0; i < json_object_array_length(list->value); i++)
			write_record(flattener, json_object_array_get_idx(list->value, i),
			             list->path, NULL);
		return;
	}
	json_object_object_foreach(list->value, key, member)
		write_record(flattener, member,
	                     json_is_container(member) || !*list->path ? "" : list->path, key);
}

static void write_nested(struct flattener *flattener, struct record *record)
{
	for (guint i = 0; i < record->arrays->len; i++) {
		struct branch array = g_array_index(record->arrays, struct branch, i);

		gather_by_index(flattener, record, array.value, array.path);
	}
	for (guint i = 0; i < record->lists->len; i++)
		write_list(flattener, &g_array_index(record->lists, struct branch, i));
	if (record->lists->len == 0)
		write_row(flattener);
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

static void write_record(struct flattener *flattener, json_object *value, const char *path,
                         const char *date)
{
	g_autoptr(GArray) filled = g_array_new(FALSE, FALSE, sizeof(size_t));
	g_autoptr(GArray) lists = branches_new();
	g_autoptr(GArray) arrays = branches_new();
	struct record record = {filled, lists, arrays};

	if (flattener->error)
		return;
	if (date)
		set_cell(flattener, &record, "date", span_of(date));
	gather(flattener, &record, value, path);
	if (parallel_length(&record) > 0)
		write_parallel(flattener, &record, parallel_length(&record));
	else
		write_nested(flattener, &record);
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
	struct flattener flattener = {
		.columns = columns,
		.places = g_hash_table_new(g_str_hash, g_str_equal),
		.chosen_paths = g_strconcat(",", chosen_paths, NULL),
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
