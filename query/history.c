#include "query/history.h"

#include "query/behaviours.h"

/* Returns the expression's key, which the caller frees, and lists the histories within it. */
static char *list_histories(struct graph *graph, const struct expression *expression)
{
	bool is_item = expression->operation == OPERATION_ITEM;
	const char *defined =
		is_item ? g_hash_table_lookup(graph->definition_keys, expression->text) : NULL;

	if (defined)
		return g_strdup(defined);
	g_autoptr(GString) parts =
		g_string_new(is_item ? "item" : notations[expression->operation].symbol);

	g_string_append_printf(parts, "\t%s", expression->text ? expression->text : "");
	for (unsigned i = 0; i < expression->operands->len; i++) {
		g_autofree char *operand = list_histories(graph, expression_operand(expression, i));

		g_string_append_printf(parts, "\t%s", operand);
	}
	expression_spell_settings(expression, parts);
	char *key = g_compute_checksum_for_string(G_CHECKSUM_SHA256, parts->str, -1);

	if (behaviour_of(expression)->save) {
		/* The definition holds this term for good, so it is found and not made. */
		struct term *term = term_obtain(graph, span_of(""), expression, NULL);

		g_hash_table_insert(graph->histories, g_strdup(key), term);
		term_unref(term);
	}
	return key;
}

void histories_add_definition(struct graph *graph, const char *name,
                              const struct expression *expression)
{
	g_hash_table_insert(graph->definition_keys, g_strdup(name),
	                    list_histories(graph, expression));
}

static int compare_heights(const void *first, const void *second, void *histories)
{
	const struct term *a = g_hash_table_lookup(histories, *(char *const *)first);
	const struct term *b = g_hash_table_lookup(histories, *(char *const *)second);

	return (a->height > b->height) - (a->height < b->height);
}

GPtrArray *history_keys(const struct queries *queries)
{
	GPtrArray *keys = g_ptr_array_new();
	GHashTableIter histories;
	gpointer key;

	g_hash_table_iter_init(&histories, queries->graph.histories);
	while (g_hash_table_iter_next(&histories, &key, NULL))
		g_ptr_array_add(keys, key);
	g_ptr_array_sort_with_data(keys, compare_heights, queries->graph.histories);
	return keys;
}

char *history_save(const struct queries *queries, const char *key)
{
	const struct term *term = g_hash_table_lookup(queries->graph.histories, key);
	GString *text = g_string_new(NULL);

	return g_string_free(text, !term->behaviour->save(term, text));
}

void history_resume(struct queries *queries, const char *key, const char *saved)
{
	struct term *term = g_hash_table_lookup(queries->graph.histories, key);

	if (!term)
		return;
	if (!saved || !term->behaviour->resume(term, saved))
		term->behaviour->lose(term);
	term_schedule(term);
}
