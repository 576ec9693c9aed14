/*
 * Operations on any number of operands, listed or matched by a pattern. They keep running totals,
 * so a change of one operand does not visit the others.
 */
#include "core/value/pattern.h"
#include "query/behaviours.h"

struct aggregate {
	struct decimal total; /* never rounded, so it cannot drift */
	long nans;
	long zeros;
	GSequence *ranking; /* copies of the operands' values, for min and max */
	struct pattern *pattern;
	GList among_patterns;
	GError *refusal; /* why an item that matches could not be taken */
};

static int compare_values(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
	return decimal_compare(a, b);
}

static void free_value(void *value)
{
	decimal_clear(value);
	g_free(value);
}

static void tally(struct aggregate *aggregate, const struct decimal *value, int sign)
{
	if (value->is_nan)
		aggregate->nans += sign;
	else if (decimal_is_zero(value))
		aggregate->zeros += sign;
	else if (!aggregate->ranking)
		(sign > 0 ? decimal_add : decimal_subtract)(&aggregate->total, value);
}

static void include(struct aggregate *aggregate, struct edge *edge)
{
	tally(aggregate, &edge->operand->value, 1);
	if (!aggregate->ranking)
		return;
	struct decimal *copy = g_new0(struct decimal, 1);

	decimal_set(copy, &edge->operand->value);
	edge->rank = g_sequence_insert_sorted(aggregate->ranking, copy, compare_values, NULL);
}

static void take(struct edge *edge, const struct decimal *before)
{
	struct aggregate *aggregate = edge->reader->state;

	tally(aggregate, before, -1);
	tally(aggregate, &edge->operand->value, 1);
	if (edge->rank) {
		decimal_set(g_sequence_get(edge->rank), &edge->operand->value);
		g_sequence_sort_changed(edge->rank, compare_values, NULL);
	}
}

static void compute(struct term *term, struct decimal *result)
{
	const struct aggregate *aggregate = term->state;
	long count = term->edges->len;

	/* A pattern may match nothing only because its items have yet to be published. */
	if (aggregate->nans || aggregate->refusal ||
	    (!count && term->operation != OPERATION_COUNT)) {
		result->is_nan = true;
		return;
	}
	switch (term->operation) {
	case OPERATION_AND:
		decimal_set_integer(result, aggregate->zeros == 0);
		break;
	case OPERATION_OR:
		decimal_set_integer(result, aggregate->zeros < count);
		break;
	case OPERATION_COUNT:
		decimal_set_integer(result, count);
		break;
	case OPERATION_MIN:
		decimal_set(result, g_sequence_get(g_sequence_get_begin_iter(aggregate->ranking)));
		break;
	case OPERATION_MAX:
		decimal_set(result, g_sequence_get(g_sequence_iter_prev(
					    g_sequence_get_end_iter(aggregate->ranking))));
		break;
	default:
		decimal_set(result, &aggregate->total);
		if (term->operation == OPERATION_AVG)
			decimal_divide(result, &(struct decimal){.word = count});
	}
}

static void add_match(void *context, struct span item)
{
	struct term *term = context;
	struct aggregate *aggregate = term->state;
	struct term *member = aggregate->refusal ? NULL
	                                         : term_acquire_item(term->graph, item.bytes,
	                                                             &aggregate->refusal);

	if (!member)
		return;
	struct edge *edge = term_connect(term, member, &aggregate->refusal);

	if (edge) {
		edge->observes = true;
		include(aggregate, edge);
	}
	term_release(member);
}

void aggregates_offer(struct graph *graph, struct span item)
{
	for (GList *entry = graph->patterns.head; entry; entry = entry->next) {
		struct term *term = entry->data;
		const struct aggregate *aggregate = term->state;

		if (pattern_matches(aggregate->pattern, item))
			add_match(term, item);
		if (aggregate->refusal)
			term_schedule(term);
	}
}

void aggregates_withdraw(struct term *item)
{
	for (struct edge *next, *edge = LIST_FIRST(&item->readers); edge; edge = next) {
		struct aggregate *aggregate = edge->reader->state;

		next = LIST_NEXT(edge, among_readers);
		if (edge->reader->behaviour != &aggregate_behaviour || !aggregate->pattern)
			continue;
		tally(aggregate, &item->value, -1);
		if (edge->rank)
			g_sequence_remove(edge->rank);
		term_schedule(edge->reader);
		edge_remove(edge);
	}
}

static bool start_pattern(struct term *term, const char *pattern, GError **error)
{
	struct aggregate *aggregate = term->state;
	struct graph *graph = term->graph;

	if (graph->patterns.length == GRAPH_MAX_PATTERNS)
		return error_set(error,
		                 "the expressions in use already have the limit of %d patterns",
		                 GRAPH_MAX_PATTERNS);
	aggregate->pattern = pattern_new(span_of(pattern), error);
	if (!aggregate->pattern)
		return false;
	aggregate->among_patterns.data = term;
	g_queue_push_tail_link(&graph->patterns, &aggregate->among_patterns);
	term->height = 1;
	term->is_observable = true;
	names_match(graph->published, aggregate->pattern, add_match, term);
	return !aggregate->refusal || error_set(error, "%s", aggregate->refusal->message);
}

static bool start(struct term *term, const struct expression *expression, GError **error)
{
	struct aggregate *aggregate = term->state = g_new0(struct aggregate, 1);

	if (term->operation == OPERATION_MIN || term->operation == OPERATION_MAX)
		aggregate->ranking = g_sequence_new(free_value);
	for (unsigned i = 0; i < term->edges->len; i++)
		include(aggregate, term_edge(term, i));
	return !expression->text || start_pattern(term, expression->text, error);
}

static void stop(struct term *term)
{
	struct aggregate *aggregate = term->state;

	if (aggregate->pattern)
		g_queue_unlink(&term->graph->patterns, &aggregate->among_patterns);
	g_clear_pointer(&aggregate->pattern, pattern_free);
	g_clear_pointer(&aggregate->ranking, g_sequence_free);
	g_clear_error(&aggregate->refusal);
	decimal_clear(&aggregate->total);
}

const struct behaviour aggregate_behaviour = {
	.start = start, .stop = stop, .take = take, .compute = compute};
