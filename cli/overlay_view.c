#include "cli/overlay_view.h"

#include "cli/columns.h"
#include "core/value/name.h"
#include "federation/claim.h"
#include "lab/report/results.h"
#include "lab/status.h"

#include <inttypes.h>

/* A node of the overlay, and its place in the tree that is drawn. */
struct branch {
	json_object *node;
	GPtrArray *fed;      /* the branches that it sends items to */
	GPtrArray *idle;     /* the branches to which it has an idle link */
	GPtrArray *children; /* the branches that are drawn under it */
	unsigned providers;  /* the links that bring it items */
	unsigned dependents; /* the links on which it sends items */
	bool is_placed;
	bool hangs_by_idle_link;
};

struct row {
	char *label; /* the tree's lines, and the node's name */
	const struct branch *branch;
};

static bool check_entry(json_object *entry, const char *address_key, GError **error)
{
	for (size_t i = 0; i < json_count(entry, "owns"); i++)
		if (!claim_check_prefix(span_of(json_element_text(entry, "owns", i)), error))
			return false;
	for (size_t i = 0; i < json_count(entry, "standbys"); i++)
		if (!name_check(span_of(json_element_text(entry, "standbys", i)), error))
			return false;
	return name_check(span_of(row_text(entry, "name")), error) &&
	       name_check(span_of(row_text(entry, address_key)), error);
}

static bool check_link(json_object *link, GError **error)
{
	return name_check(span_of(row_text(link, "from")), error) &&
	       name_check(span_of(row_text(link, "to")), error);
}

bool overlay_view_check(json_object *status, GError **error)
{
	for (size_t i = 0; i < json_count(status, "links"); i++)
		if (!check_link(json_element(status, "links", i), error))
			return false;
	for (size_t i = 0; i < json_count(status, "nodes"); i++)
		if (!check_entry(json_element(status, "nodes", i), "listen", error))
			return false;
	for (size_t i = 0; i < json_count(status, "sources"); i++)
		if (!check_entry(json_element(status, "sources", i), "address", error))
			return false;
	return json_count(status, "nodes") > 0 ||
	       error_set(error, "the node's status lists no nodes");
}

static bool is_standby(const struct branch *branch)
{
	return !strcmp(row_text(branch->node, "role"), "standby");
}

/* A standby is called SOURCE@ADDRESS, and is drawn under that source unless a node feeds it. */
static void link_to_leader(struct branch *standby, GHashTable *by_name)
{
	const char *name = row_text(standby->node, "name"), *at = strrchr(name, '@');
	g_autofree char *source = g_strndup(name, at ? (size_t)(at - name) : 0);
	struct branch *leader = g_hash_table_lookup(by_name, source);

	if (leader)
		g_ptr_array_add(leader->idle, standby);
}

/* Returns a branch for each node of the status, in the same order. */
static struct branch *branches_new(json_object *status)
{
	size_t count = json_count(status, "nodes");
	struct branch *branches = g_new(struct branch, count);
	g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);

	for (size_t i = 0; i < count; i++) {
		branches[i] = (struct branch){json_element(status, "nodes", i), g_ptr_array_new(),
		                              g_ptr_array_new(), .children = g_ptr_array_new()};
		g_hash_table_insert(by_name, (char *)row_text(branches[i].node, "name"),
		                    &branches[i]);
	}
	for (size_t i = 0; i < json_count(status, "links"); i++) {
		json_object *link = json_element(status, "links", i);
		struct branch *from = g_hash_table_lookup(by_name, row_text(link, "from"));
		struct branch *to = g_hash_table_lookup(by_name, row_text(link, "to"));
		bool is_idle = row_number(link, "items") == 0;

		if (from)
			from->dependents += !is_idle;
		if (to)
			to->providers += !is_idle;
		if (from && to && !(is_idle && is_standby(to)))
			g_ptr_array_add(is_idle ? from->idle : from->fed, to);
	}
	for (size_t i = 0; i < count; i++)
		if (is_standby(&branches[i]))
			link_to_leader(&branches[i], by_name);
	return branches;
}

static void branch_clear(struct branch *branch)
{
	g_ptr_array_unref(branch->fed);
	g_ptr_array_unref(branch->idle);
	g_ptr_array_unref(branch->children);
}

static void adopt(struct branch *branch, const GPtrArray *dependents, GPtrArray *placed)
{
	for (guint i = 0; i < dependents->len; i++) {
		struct branch *child = dependents->pdata[i];

		if (child->is_placed)
			continue;
		child->is_placed = true;
		child->hangs_by_idle_link = dependents == branch->idle;
		g_ptr_array_add(branch->children, child);
		g_ptr_array_add(placed, child);
	}
}

/* Places each node as near to a root as it can be, and on an idle link only if no node feeds it. */
static void place_branches(GPtrArray *roots)
{
	g_autoptr(GPtrArray) placed = g_ptr_array_copy(roots, NULL, NULL);

	for (guint i = 0; i < roots->len; i++)
		((struct branch *)roots->pdata[i])->is_placed = true;
	for (guint fed = 0, idle = 0; idle < placed->len;) {
		bool is_feeding = fed < placed->len;
		struct branch *branch = placed->pdata[is_feeding ? fed++ : idle++];

		adopt(branch, is_feeding ? branch->fed : branch->idle, placed);
	}
}

static const char *remark_on(const struct branch *branch)
{
	if (is_standby(branch))
		return " (standby)";
	return branch->hangs_by_idle_link ? " (idle link)" : "";
}

static void add_rows(GArray *rows, const struct branch *branch, const char *twig,
                     const char *indent)
{
	struct row row = {
		g_strconcat(twig, row_text(branch->node, "name"), remark_on(branch), NULL), branch};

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

static char *format_whole_percent(json_object *number)
{
	return g_strdup_printf("%d%%", json_object_get_int(number));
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
	{"LINK USE", "link_use_percent", format_whole_percent},
	{"UPLINK", "uplink", format_rate},
	{"SLOWEST LINK", "slowest_link", format_rate},
};

static const struct row *row_at(const GArray *rows, guint index)
{
	return &g_array_index(rows, struct row, index);
}

static void add_load_column(GPtrArray *columns, const GArray *rows, const struct load_column *kind)
{
	GPtrArray *cells = columns_add(columns, kind->heading);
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

static void write_rows(const GArray *rows, GString *out)
{
	g_autoptr(GPtrArray) columns = columns_new();
	GPtrArray *labels = columns_add(columns, "NODE");
	GPtrArray *addresses = columns_add(columns, "ADDRESS");
	GPtrArray *providers = columns_add(columns, "PROVIDERS");
	GPtrArray *dependents = columns_add(columns, "DEPENDENTS");

	for (guint i = 0; i < rows->len; i++) {
		const struct row *row = row_at(rows, i);

		g_ptr_array_add(labels, g_strdup(row->label));
		g_ptr_array_add(addresses, g_strdup(row_text(row->branch->node, "listen")));
		g_ptr_array_add(providers, g_strdup_printf("%u", row->branch->providers));
		g_ptr_array_add(dependents, g_strdup_printf("%u", row->branch->dependents));
	}
	for (size_t i = 0; i < G_N_ELEMENTS(load_columns); i++)
		add_load_column(columns, rows, &load_columns[i]);
	columns_write(columns, 2, out);
}

static char *list_prefixes(json_object *source)
{
	enum { MOST_SHOWN = 6 };
	size_t count = json_count(source, "owns");
	GString *list = g_string_new(NULL);

	for (size_t i = 0; i < MIN(count, MOST_SHOWN); i++)
		g_string_append_printf(list, "%s%s*", i ? " " : "",
		                       json_element_text(source, "owns", i));
	if (count > MOST_SHOWN)
		g_string_append_printf(list, " and %zu more", count - MOST_SHOWN);
	return g_string_free(list, FALSE);
}

static char *list_standbys(json_object *source)
{
	GString *list = g_string_new(json_count(source, "standbys") ? "" : "none");

	for (size_t i = 0; i < json_count(source, "standbys"); i++)
		g_string_append_printf(list, "%s%s", i ? " " : "",
		                       json_element_text(source, "standbys", i));
	return g_string_free(list, FALSE);
}

static void write_sources(json_object *status, GString *out)
{
	g_autoptr(GPtrArray) columns = columns_new();
	GPtrArray *names = columns_add(columns, "SOURCE");
	GPtrArray *addresses = columns_add(columns, "ADDRESS");
	GPtrArray *states = columns_add(columns, "STATE");
	GPtrArray *standbys = columns_add(columns, "STANDBYS");
	GPtrArray *prefixes = columns_add(columns, "OWNS");
	bool has_replicas = false;

	for (size_t i = 0; i < json_count(status, "sources"); i++) {
		json_object *source = json_element(status, "sources", i);

		g_ptr_array_add(names, g_strdup(row_text(source, "name")));
		g_ptr_array_add(addresses, g_strdup(row_text(source, "address")));
		g_ptr_array_add(states, g_strdup(row_number(source, "away") ? "away" : "up"));
		g_ptr_array_add(standbys, list_standbys(source));
		g_ptr_array_add(prefixes, list_prefixes(source));
		has_replicas |= json_object_object_get_ex(source, "standbys", NULL);
	}
	if (!has_replicas)
		g_ptr_array_remove(columns, standbys);
	columns_write(columns, columns->len, out);
}

/* The table of sources is left out if there is only one, which is up and owns every name. */
static bool has_one_plain_source(json_object *status)
{
	json_object *first = json_element(status, "sources", 0);

	return json_count(status, "sources") <= 1 && !*json_element_text(first, "owns", 0) &&
	       !row_number(first, "away");
}

/* In the tree of one item only its owner is a root, as other sources act as repositories there. */
static bool is_root(json_object *status, json_object *node)
{
	const char *owner = row_text(status, "owner");

	return *owner ? !strcmp(owner, row_text(node, "name")) : status_is_source(node);
}

/* Adds the rows of a tree for each root, and empties `roots`. */
static void add_trees(GArray *rows, GPtrArray *roots)
{
	place_branches(roots);
	for (guint i = 0; i < roots->len; i++)
		add_rows(rows, roots->pdata[i], "", "");
	g_ptr_array_set_size(roots, 0);
}

static void row_clear(void *row)
{
	g_free(((struct row *)row)->label);
}

void overlay_view_write_tree(json_object *status, GString *out)
{
	size_t count = json_count(status, "nodes");
	g_autofree struct branch *branches = branches_new(status);
	g_autoptr(GPtrArray) roots = g_ptr_array_new();
	g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(struct row));

	g_array_set_clear_func(rows, row_clear);
	for (size_t i = 0; i < count; i++)
		if (is_root(status, branches[i].node))
			g_ptr_array_add(roots, &branches[i]);
	add_trees(rows, roots);
	/* A repository with no link to it starts a tree of its own. */
	for (size_t i = 0; i < count; i++) {
		if (!branches[i].is_placed)
			g_ptr_array_add(roots, &branches[i]);
		add_trees(rows, roots);
	}
	write_rows(rows, out);
	if (!has_one_plain_source(status))
		write_sources(status, g_string_append_c(out, '\n'));
	for (size_t i = 0; i < count; i++)
		branch_clear(&branches[i]);
}

void overlay_view_write_dot(json_object *status, GString *out)
{
	g_autoptr(drawing_type) picture = status_draw(status);

	drawing_write_dot(picture, out);
}
