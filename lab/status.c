#include "lab/status.h"

#include "lab/report/results.h"

bool status_is_source(json_object *object)
{
	return !strcmp(row_text(object, "role"), "source");
}

struct drawing *status_draw(json_object *status)
{
	struct drawing *drawing = drawing_new();

	for (size_t i = 0; i < json_count(status, "nodes"); i++) {
		json_object *node = json_element(status, "nodes", i);

		if (status_is_source(node))
			drawing_add_source(drawing, row_text(node, "name"));
	}
	for (size_t i = 0; i < json_count(status, "links"); i++) {
		json_object *link = json_element(status, "links", i);

		drawing_add_link(drawing, row_text(link, "from"), row_text(link, "to"),
		                 (size_t)row_number(link, "items"));
	}
	return drawing;
}

static char *name_of(json_object *entry)
{
	return g_strdup(row_text(entry, "name"));
}

static char *ends_of(json_object *link)
{
	return g_strjoin("\n", row_text(link, "source"), row_text(link, "from"),
	                 row_text(link, "to"), NULL);
}

/* Indexes one of the status's lists by what `identify` returns. The caller unrefs the table. */
static GHashTable *index_of(json_object *status, const char *list, char *(*identify)(json_object *))
{
	GHashTable *index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (size_t i = 0; i < json_count(status, list); i++) {
		json_object *entry = json_element(status, list, i);

		g_hash_table_insert(index, identify(entry), entry);
	}
	return index;
}

/* The list under the key, which is made if there is none. */
static json_object *list_in(json_object *object, const char *key)
{
	if (!json_object_is_type(json_object_object_get(object, key), json_type_array))
		json_object_object_add(object, key, json_object_new_array());
	return json_object_object_get(object, key);
}

/* Adds the entries of the part's list that the whole lacks. */
static void merge_list(json_object *whole, json_object *part, const char *list,
                       char *(*identify)(json_object *))
{
	g_autoptr(GHashTable) known = index_of(whole, list, identify);

	for (size_t i = 0; i < json_count(part, list); i++) {
		json_object *entry = json_element(part, list, i);

		if (g_hash_table_insert(known, identify(entry), entry))
			json_object_array_add(list_in(whole, list), json_object_get(entry));
	}
}

static void take_own_figures(json_object *node, json_object *itself)
{
	static const char *const keys[] = {"load", "rates", "health"};
	json_object *figures;

	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
		if (json_object_object_get_ex(itself, keys[i], &figures))
			json_object_object_add(node, keys[i], json_object_get(figures));
}

static void update_nodes(GHashTable *nodes, json_object *part)
{
	for (size_t i = 0; i < json_count(part, "nodes"); i++) {
		json_object *other = json_element(part, "nodes", i);
		json_object *node = g_hash_table_lookup(nodes, row_text(other, "name"));
		double level = MAX(row_number(node, "level"), row_number(other, "level"));

		json_put_count(node, "level", status_is_source(node) ? 0 : (uint64_t)level);
		if (i == 0)
			take_own_figures(node, other);
	}
}

/* Each node's `dependents` become those that its links lead to, in any overlay. */
static void list_dependents(json_object *whole, GHashTable *nodes)
{
	g_autoptr(GHashTable) pairs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (size_t i = 0; i < json_count(whole, "nodes"); i++)
		json_object_object_add(json_element(whole, "nodes", i), "dependents",
		                       json_object_new_array());
	for (size_t i = 0; i < json_count(whole, "links"); i++) {
		json_object *link = json_element(whole, "links", i);
		const char *from = row_text(link, "from"), *to = row_text(link, "to");
		json_object *node = g_hash_table_lookup(nodes, from);

		if (node && g_hash_table_add(pairs, g_strjoin("\n", from, to, NULL)))
			json_object_array_add(list_in(node, "dependents"),
			                      json_object_new_string(to));
	}
}

void status_merge(json_object *whole, json_object *part)
{
	merge_list(whole, part, "nodes", name_of);
	merge_list(whole, part, "links", ends_of);
	merge_list(whole, part, "departed", name_of);
	g_autoptr(GHashTable) nodes = index_of(whole, "nodes", name_of);

	update_nodes(nodes, part);
	list_dependents(whole, nodes);
}

static int compare_times(const void *a, const void *b)
{
	double first = row_number(*(json_object *const *)a, "time"),
	       second = row_number(*(json_object *const *)b, "time");

	return (first > second) - (first < second);
}

void status_merge_events(json_object *whole, json_object *part)
{
	for (size_t i = 0; i < json_count(part, "events"); i++) {
		json_object *event = json_element(part, "events", i);

		if (!json_object_is_type(event, json_type_object))
			continue;
		json_put_text(event, "seen_by", row_text(part, "name"));
		json_object_array_add(list_in(whole, "events"), json_object_get(event));
	}
	json_object_array_sort(list_in(whole, "events"), compare_times);
}
