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

static void write_rows(const GArray *rows, GString *out)
{
	static const char *const loads[] = {"subscriptions", "updates_in", "backlog"};
	int width = (int)strlen("NODE");
	int address_width = (int)strlen("ADDRESS");

	for (guint i = 0; i < rows->len; i++) {
		const struct row *row = &g_array_index(rows, struct row, i);

		width = MAX(width, (int)g_utf8_strlen(row->label, -1));
		address_width =
			MAX(address_width, (int)strlen(text_at(row->branch->node, "listen")));
	}
	g_string_append_printf(out, "%-*s  %-*s  %9s %13s %13s %13s\n", width, "NODE",
	                       address_width, "ADDRESS", "PROVIDERS", "SUBSCRIPTIONS", "UPDATES IN",
	                       "BACKLOG");
	for (guint i = 0; i < rows->len; i++) {
		const struct row *row = &g_array_index(rows, struct row, i);
		json_object *load = json_object_object_get(row->branch->node, "load");

		g_string_append_printf(out, "%s%*s  %-*s  %9u", row->label,
		                       width - (int)g_utf8_strlen(row->label, -1), "",
		                       address_width, text_at(row->branch->node, "listen"),
		                       row->branch->providers);
		for (size_t j = 0; j < G_N_ELEMENTS(loads); j++)
			g_string_append_printf(
				out, " %13" PRId64,
				json_object_get_int64(json_object_object_get(load, loads[j])));
		g_string_append_c(out, '\n');
	}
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
