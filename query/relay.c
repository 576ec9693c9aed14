#include "query/relay.h"

#include "query/behaviours.h"

struct query_input *relay_detach(struct queries *queries, const char *name, enum operation aspect)
{
	g_autoptr(expression_tree) tree = expression_new(OPERATION_ITEM, NULL);

	tree->text = g_strdup(name);
	if (aspect != OPERATION_ITEM)
		tree = expression_wrap(tree, aspect);
	queries_finish(queries);
	struct term *term = term_obtain(&queries->graph, span_of(""), tree, NULL);

	term->is_detached = true;
	queries->detached = g_slist_prepend(queries->detached, term);
	return (struct query_input *)term;
}

static void lose_histories_beneath(struct term *term)
{
	for (unsigned i = 0; i < term->edge_count; i++) {
		struct term *operand = term_operand(term, i);

		if (!operand->has_history || operand->operation == OPERATION_DEFINITION)
			continue;
		lose_histories_beneath(operand);
		if (operand->behaviour->lose) {
			operand->behaviour->lose(operand);
			term_schedule(operand);
		}
	}
}

static void catch_up(struct queries *queries, nanos now)
{
	queries_advance(queries, now);
	queries_finish(queries);
}

void relay_attach(struct queries *queries, struct query_input *input, bool loses_history, nanos now)
{
	struct term *term = (struct term *)input;

	queries_finish(queries);
	if (loses_history)
		lose_histories_beneath(term);
	catch_up(queries, now);
	term->is_detached = false;
	term_schedule(term);
	catch_up(queries, now);
	queries->detached = g_slist_remove(queries->detached, term);
	term_unref(term);
}
