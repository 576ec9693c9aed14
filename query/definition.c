/* Names for expressions. A definition reads only earlier ones, which rules out circles. */
#include "query/behaviours.h"

bool definition_check(const struct graph *graph, struct span name, GError **error)
{
	if (!name_check(name, error))
		return false;
	g_autofree char *key = g_strndup(name.bytes, name.length);

	if (name_is_expression(name))
		return error_set(error, "the name %s cannot start with \"=\"", quote(key).text);
	/* A>=2 is a comparison that lacks a name, and not a definition of "A>". */
	if (strchr("<>!", key[name.length - 1]))
		return error_set(error, "%s looks like half a comparison; write NAME=EXPRESSION",
		                 quote(key).text);
	if (g_hash_table_contains(graph->definitions, key))
		return error_set(error, "%s is defined twice", quote(key).text);
	if (graph_follows(graph, key))
		return error_set(error, "%s is read before it is defined; put its definition first",
		                 quote(key).text);
	return true;
}

bool definition_add(struct graph *graph, struct span name, struct span expression,
                    struct term *term, GError **error)
{
	g_autofree char *key = g_strndup(name.bytes, name.length);

	if (graph_follows(graph, key))
		return error_set(error,
		                 "%s is defined in terms of itself; give the result another name",
		                 quote(key).text);
	g_autoptr(expression_tree) tree = expression_parse(expression, NULL);

	histories_add_definition(graph, key, tree);
	g_hash_table_insert(graph->definitions, g_steal_pointer(&key), term);
	return true;
}
