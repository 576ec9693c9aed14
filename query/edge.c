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
	unsigned count = reader->edge_count++;

	*edge = (struct edge){.reader = reader, .operand = operand};
	LIST_INSERT_HEAD(&operand->readers, edge, among_readers);
	/* The array is full whenever its count is a power of two. */
	if ((count & (count - 1)) == 0)
		reader->edges = g_renew(struct edge *, reader->edges, 2 * MAX(count, 1));
	reader->edges[count] = edge;
	operand->references++;
	reader->graph->edges++;
	work_charge(reader->graph->work, WORK_LOOK);
	return edge;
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
	/* A definition listens beneath itself only once it has a listener. */
	if (term->operation == OPERATION_DEFINITION && term->edge_count == 1 &&
	    !term_listen_beneath(term, term_operand(term, 0), error))
		return false;
	if (term->is_observable) {
		struct edge *edge = term_connect(reader, term, error);

		if (edge)
			edge->observes = true;
		return edge;
	}
	for (unsigned i = 0; i < term->edge_count; i++)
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
