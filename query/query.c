#include "query/query.h"

#include "query/behaviours.h"

struct queries *queries_new(const struct query_host *host)
{
	struct queries *queries = g_new0(struct queries, 1);
	struct graph *graph = &queries->graph;

	graph->host = *host;
	graph->terms = g_hash_table_new(g_str_hash, g_str_equal);
	graph->definitions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	graph->definition_keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	graph->histories = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	graph->published = names_new();
	graph->unreported = g_ptr_array_new();
	graph->timers = g_sequence_new(NULL);
	graph->now = INT64_MIN;
	graph->deadline = NEVER;
	graph->step = 1;
	return queries;
}

void queries_free(struct queries *queries)
{
	struct graph *graph = &queries->graph;

	graph->host.unfollow = NULL;
	while (!LIST_EMPTY(&queries->all))
		queries_remove(queries, LIST_FIRST(&queries->all));
	g_hash_table_unref(graph->terms);
	g_hash_table_unref(graph->definitions);
	g_hash_table_unref(graph->definition_keys);
	g_hash_table_unref(graph->histories);
	names_free(graph->published);
	g_ptr_array_unref(graph->unreported);
	g_sequence_free(graph->timers);
	decimal_clear(&graph->spare);
	g_free(queries);
}

static struct term *acquire(struct queries *queries, struct span expression, nanos now,
                            GError **error)
{
	g_autoptr(expression_tree) tree = expression_parse(expression, error);

	if (!tree)
		return NULL;
	if (queries->count == GRAPH_MAX_QUERIES) {
		error_set(error, "%s would be one more than the limit of %d expressions in use",
		          quote_span(expression).text, GRAPH_MAX_QUERIES);
		return NULL;
	}
	queries_advance(queries, now);
	return term_acquire(&queries->graph, expression, tree, error);
}

/* The query takes over the reference to the term. */
static struct query *watch(struct queries *queries, struct term *term, void *owner)
{
	const struct query_host *host = &queries->graph.host;
	struct query *query = g_new(struct query, 1);
	struct value first;

	*query = (struct query){.term = term, .owner = owner};
	LIST_INSERT_HEAD(&term->queries, query, among_queries);
	LIST_INSERT_HEAD(&queries->all, query, among_all);
	queries->count++;
	decimal_write(&term->value, &first);
	host->result(host->context, owner, &first);
	return query;
}

struct query *queries_add(struct queries *queries, struct span expression, void *owner, nanos now,
                          GError **error)
{
	struct term *term = acquire(queries, expression, now, error);

	return term ? watch(queries, term, owner) : NULL;
}

void queries_remove(struct queries *queries, struct query *query)
{
	LIST_REMOVE(query, among_all);
	LIST_REMOVE(query, among_queries);
	queries->count--;
	term_release(query->term);
	g_free(query);
}

bool queries_define(struct queries *queries, struct span name, struct span expression, void *owner,
                    nanos now, GError **error)
{
	struct graph *graph = &queries->graph;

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
	/* A definition reads only earlier ones, which rules out circles. */
	if (graph_follows(graph, key))
		return error_set(error, "%s is read before it is defined; put its definition first",
		                 quote(key).text);
	struct term *term = acquire(queries, expression, now, error);

	if (!term)
		return false;
	if (graph_follows(graph, key)) {
		term_release(term);
		return error_set(error,
		                 "%s is defined in terms of itself; give the result another name",
		                 quote(key).text);
	}
	g_autoptr(expression_tree) tree = expression_parse(expression, NULL);

	histories_add_definition(graph, key, tree);
	g_hash_table_insert(graph->definitions, g_steal_pointer(&key), term);
	return watch(queries, term, owner);
}

void queries_item_appeared(struct queries *queries, struct span item)
{
	names_add(queries->graph.published, item);
	aggregates_offer(&queries->graph, item);
	graph_settle(&queries->graph);
}

void queries_item_gone(struct queries *queries, struct span item, struct query_input *input,
                       nanos now)
{
	struct term *term = (struct term *)input;

	names_remove(queries->graph.published, item);
	if (!term)
		return;
	term->references++;
	aggregates_withdraw(term);
	queries_set(queries, input, &value_nan, now);
	term_release(term);
}

nanos queries_deadline(const struct queries *queries)
{
	return queries->graph.deadline;
}

void queries_advance(struct queries *queries, nanos now)
{
	windows_wake(&queries->graph, now);
	graph_propagate(&queries->graph);
}
