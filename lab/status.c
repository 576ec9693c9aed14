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
		for (size_t j = 0; j < json_count(node, "dependents"); j++)
			drawing_add_link(drawing, row_text(node, "name"),
			                 json_element_text(node, "dependents", j));
	}
	return drawing;
}

static void merge_dependents(json_object *node, json_object *other)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	json_object *both[] = {node, other}, *merged = json_object_new_array();

	for (size_t side = 0; side < G_N_ELEMENTS(both); side++) {
		for (size_t i = 0; i < json_count(both[side], "dependents"); i++) {
			const char *name = json_element_text(both[side], "dependents", i);

			if (g_hash_table_add(seen, (char *)name))
				json_object_array_add(merged, json_object_new_string(name));
		}
	}
	json_object_object_add(node, "dependents", merged);
}

static void merge_node(json_object *node, json_object *other)
{
	double level = MAX(row_number(node, "level"), row_number(other, "level"));

	row_add_count(node, "level", status_is_source(node) ? 0 : (uint64_t)level);
	merge_dependents(node, other);
}

void status_merge(json_object *whole, json_object *part)
{
	g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);

	for (size_t i = 0; i < json_count(whole, "nodes"); i++) {
		json_object *node = json_element(whole, "nodes", i);

		g_hash_table_insert(by_name, (char *)row_text(node, "name"), node);
	}
	for (size_t i = 0; i < json_count(part, "nodes"); i++) {
		json_object *other = json_element(part, "nodes", i);
		json_object *node = g_hash_table_lookup(by_name, row_text(other, "name"));

		if (!node) {
			node = json_object_get(other);
			json_object_array_add(json_object_object_get(whole, "nodes"), node);
		}
		merge_node(node, other);
		if (i == 0)
			json_object_object_add(
				node, "load",
				json_object_get(json_object_object_get(other, "load")));
	}
}
