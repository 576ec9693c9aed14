#include "cli/overlay_view.h"

#include "core/value/name.h"
#include "lab/report/drawing.h"

#include <inttypes.h>

struct branch {
	json_object *node;
	GPtrArray *children;
	unsigned providers;
	bool is_placed;
};

struct row {
	char *label; /* the tree's lines, and the node's name */
	const struct branch *branch;
};

static const char *text_at(json_object *object, const char *key)
{
	const char *text = json_object_get_string(json_object_object_get(object, key));

	return text ? text : "";
}

static size_t length_at(json_object *object, const char *key)
{
	json_object *array = json_object_object_get(object, key);

	return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

static json_object *node_at(json_object *status, size_t index)
{
	return json_object_array_get_idx(json_object_object_get(status, "nodes"), index);
}

static const char *dependent_at(json_object *node, size_t index)
{
	json_object *dependents = json_object_object_get(node, "dependents");
	const char *name = json_object_get_string(json_object_array_get_idx(dependents, index));

	return name ? name : "";
}

static bool check_node(json_object *node, GError **error)
{
	for (size_t i = 0; i < length_at(node, "dependents"); i++)
		if (!name_check(span_of(dependent_at(node, i)), error))
			return false;
	return name_check(span_of(text_at(node, "name")), error) &&
	       name_check(span_of(text_at(node, "listen")), error);
}

bool overlay_view_check(json_object *status, GError **error)
{
	for (size_t i = 0; i < length_at(status, "nodes"); i++)
		if (!check_node(node_at(status, i), error))
			return false;
	return length_at(status, "nodes") > 0 ||
	       error_set(error, "the node's status lists no nodes");
}

const char *overlay_view_source_elsewhere(json_object *status)
{
	return strcmp(text_at(node_at(status, 0), "name"), "source") ? text_at(status, "source")
	                                                             : NULL;
}

/* Breadth first, so that each node hangs as near to the root as it can. */
static void grow(struct branch *root, GHashTable *by_name)
{
	GQueue waiting = G_QUEUE_INIT;

	root->is_placed = true;
	for (struct branch *branch = root; branch; branch = g_queue_pop_head(&waiting)) {
		for (size_t i = 0; i < length_at(branch->node, "dependents"); i++) {
			struct branch *child =
				g_hash_table_lookup(by_name, dependent_at(branch->node, i));

			if (!child || child->providers++ > 0 || child->is_placed)
				continue;
			child->is_placed = true;
			g_ptr_array_add(branch->children, child);
			g_queue_push_tail(&waiting, child);
		}
	}
}

static void add_rows(GArray *rows, const struct branch *branch, const char *twig,
                     const char *indent)
{
	struct row row = {g_strconcat(twig, text_at(branch->node, "name"), NULL), branch};

	g_array_append_val(rows, row);
	for (guint i = 0; i < branch->children->len; i++) {
		bool is_last = i + 1 == branch->children->len;
		g_autofree char *next_twig = g_strconcat(indent, is_last ? "└─ " : "├─ ", NULL);
		g_autofree char *next_indent = g_strconcat(indent, is_last ? "   " : "│  ", NULL);

		add_rows(rows, branch->children->pdata[i], next_twig, next_indent);
	}
}

static char *format_count(json_object *number)
{
	return g_strdup_printf("%" PRId64, json_object_get_int64(number));
}

static char *format_percent(json_object *number)
{
	double percent = json_object_get_double(number);

	return percent > 0 && percent < 0.001
	               ? g_strdup("<0.001%")
	               : g_strdup_printf("%.*f%%", percent < 1 ? 3 : 1, percent);
}

static char *format_with_prefix(double amount, const char *unit)
{
	static const char *const prefixes[] = {"", "k", "M", "G", "T", "P", "E"};
	size_t prefix = 0;

	for (; amount >= 999.5 && prefix + 1 < G_N_ELEMENTS(prefixes); prefix++)
		amount /= 1000;
	return g_strdup_printf("%.3g%s%s", amount, prefixes[prefix], unit);
}

static char *format_bytes(json_object *number)
{
	return format_with_prefix(json_object_get_double(number), "B");
}

/* In bits a second, as --bandwidth takes it. */
static char *format_rate(json_object *number)
{
	return format_with_prefix(8 * json_object_get_double(number), "bit");
}

/* A column that no node has a figure for is left out. */
static const struct load_column {
	const char *heading;
	const char *key;
	char *(*format)(json_object *number);
} load_columns[] = {
	{"SUBSCRIPTIONS", "subscriptions", format_count},
	{"UPDATES IN", "updates_in", format_count},
	{"BACKLOG", "backlog", format_count},
	{"LOSS", "fidelity_loss_percent", format_percent},
	{"BYTES IN", "bytes_in", format_bytes},
	{"BYTES OUT", "bytes_out", format_bytes},
	{"UPLINK", "uplink", format_rate},
	{"SLOWEST LINK", "slowest_link", format_rate},
};

static const struct row *row_at(const GArray *rows, guint index)
{
	return &g_array_index(rows, struct row, index);
}

/* A column is an array of texts, of which the first is its heading. */
static GPtrArray *add_column(GPtrArray *columns, const char *heading)
{
	GPtrArray *cells = g_ptr_array_new_with_free_func(g_free);

	g_ptr_array_add(cells, g_strdup(heading));
	g_ptr_array_add(columns, cells);
	return cells;
}

static void add_load_column(GPtrArray *columns, const GArray *rows, const struct load_column *kind)
{
	GPtrArray *cells = add_column(columns, kind->heading);
	bool has_figure = false;

	for (guint i = 0; i < rows->len; i++) {
		json_object *load = json_object_object_get(row_at(rows, i)->branch->node, "load");
		json_object *number = json_object_object_get(load, kind->key);

		g_ptr_array_add(cells, number ? kind->format(number) : g_strdup("-"));
		has_figure |= number != NULL;
	}
	if (!has_figure)
		g_ptr_array_remove(columns, cells);
}

static int cell_width(const GPtrArray *cells, guint line)
{
	return (int)g_utf8_strlen(cells->pdata[line], -1);
}

/* Names and addresses are set to the left, and figures to the right. */
static void write_columns(const GPtrArray *columns, guint lines, GString *out)
{
	enum { TEXT_COLUMNS = 2 };
	int *widths = g_new0(int, columns->len);

	for (guint i = 0; i < columns->len; i++)
		for (guint line = 0; line < lines; line++)
			widths[i] = MAX(widths[i], cell_width(columns->pdata[i], line));
	for (guint line = 0; line < lines; line++) {
		for (guint i = 0; i < columns->len; i++) {
			const GPtrArray *cells = columns->pdata[i];
			int padding = widths[i] - cell_width(cells, line);

			g_string_append_printf(out, "%*s%s%*s%s", i < TEXT_COLUMNS ? 0 : padding,
			                       "", (char *)cells->pdata[line],
			                       i < TEXT_COLUMNS ? padding : 0, "",
			                       i + 1 < columns->len ? "  " : "\n");
		}
	}
	g_free(widths);
}

static void write_rows(const GArray *rows, GString *out)
{
	g_autoptr(GPtrArray) columns =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	GPtrArray *labels = add_column(columns, "NODE");
	GPtrArray *addresses = add_column(columns, "ADDRESS");
	GPtrArray *providers = add_column(columns, "PROVIDERS");

	for (guint i = 0; i < rows->len; i++) {
		const struct row *row = row_at(rows, i);

		g_ptr_array_add(labels, g_strdup(row->label));
		g_ptr_array_add(addresses, g_strdup(text_at(row->branch->node, "listen")));
		g_ptr_array_add(providers, g_strdup_printf("%u", row->branch->providers));
	}
	for (size_t i = 0; i < G_N_ELEMENTS(load_columns); i++)
		add_load_column(columns, rows, &load_columns[i]);
	write_columns(columns, rows->len + 1, out);
}

static void row_clear(void *row)
{
	g_free(((struct row *)row)->label);
}

void overlay_view_write_tree(json_object *status, GString *out)
{
	size_t count = length_at(status, "nodes");
	g_autofree struct branch *branches = g_new(struct branch, count);
	g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(struct row));

	g_array_set_clear_func(rows, row_clear);
	for (size_t i = 0; i < count; i++) {
		branches[i] =
			(struct branch){.node = node_at(status, i), .children = g_ptr_array_new()};
		g_hash_table_insert(by_name, (char *)text_at(branches[i].node, "name"),
		                    &branches[i]);
	}
	/* The source's tree comes first. A repository with no provider starts a tree of its own. */
	for (size_t i = 0; i < count; i++) {
		if (branches[i].is_placed)
			continue;
		grow(&branches[i], by_name);
		add_rows(rows, &branches[i], "", "");
	}
	write_rows(rows, out);
	for (size_t i = 0; i < count; i++)
		g_ptr_array_unref(branches[i].children);
}

void overlay_view_write_dot(json_object *status, GString *out)
{
	g_autoptr(drawing_type) picture = drawing_new();

	for (size_t i = 0; i < length_at(status, "nodes"); i++) {
		json_object *node = node_at(status, i);

		for (size_t j = 0; j < length_at(node, "dependents"); j++)
			drawing_add_link(picture, text_at(node, "name"), dependent_at(node, j));
	}
	drawing_write_dot(picture, out);
}
