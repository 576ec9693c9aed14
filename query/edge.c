/* The edges by which terms read one another. */
#include "query/graph.h"

struct edge *term_connect(struct term *reader, struct term *operand, GError **error)
{
	if (reader->graph->edges == GRAPH_MAX_EDGES) {
		error_set(error, "the expressions in use already have the limit of %d operands",
		          GRAPH_MAX_EDGES);
		return NULL;
	}
	struct edge *edge = g_new(struct edge, 1);

	*edge = (struct edge){.reader = reader, .operand = operand, .index = reader->edges->len};
	LIST_INSERT_HEAD(&operand->readers, edge, among_readers);
	g_ptr_array_add(reader->edges, edge);
	operand->references++;
	reader->graph->edges++;
	return edge;
}

void edge_free(void *data)
{
	struct edge *edge = data;

	edge->reader->graph->edges--;
	if (!edge->is_muted)
		LIST_REMOVE(edge, among_readers);
	term_release(edge->operand);
	g_free(edge);
}

void edge_remove(struct edge *edge)
{
	struct term *reader = edge->reader;

	term_edge(reader, reader->edges->len - 1)->index = edge->index;
	g_ptr_array_remove_index_fast(reader->edges, edge->index);
}

void edge_mute(struct edge *edge)
{
	LIST_REMOVE(edge, among_readers);
	edge->is_muted = true;
}

static bool listen_to(struct term *reader, struct term *term, GHashTable *seen, GError **error)
{
	if (!g_hash_table_add(seen, term))
		return true;
	if (term->is_observable) {
		struct edge *edge = term_connect(reader, term, error);

		if (edge)
			edge->observes = true;
		return edge;
	}
	for (unsigned i = 0; i < term->edges->len; i++)
		if (!listen_to(reader, term_operand(term, i), seen, error))
			return false;
	return true;
}

/* A repeated value is not passed up the graph, so the reader is connected to the items directly. */
bool term_listen_beneath(struct term *reader, struct term *operand, GError **error)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	return listen_to(reader, operand, seen, error);
}
