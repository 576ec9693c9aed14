/* Carries changes up the graph. */
#include "query/behaviours.h"

void term_schedule(struct term *term)
{
	struct graph *graph = term->graph;

	if (term->is_due)
		return;
	g_assert(term->height < G_N_ELEMENTS(graph->due));
	term->is_due = true;
	term->next_due = graph->due[term->height];
	graph->due[term->height] = term;
	graph->highest_due = MAX(graph->highest_due, term->height);
}

static void report(struct term *term, const struct value *result)
{
	const struct query_host *host = &term->graph->host;
	const struct query *query;

	if (term->graph->is_in_instant) {
		if (!term->is_unreported)
			g_ptr_array_add(term->graph->unreported, term);
		term->is_unreported = true;
		return;
	}
	LIST_FOREACH(query, &term->queries, among_queries)
		host->result(host->context, query->owner, result);
}

void term_update(struct term *term, struct decimal *value)
{
	bool has_changed = decimal_compare(value, &term->value) != 0;
	struct decimal before = term->value;
	struct value result;
	struct edge *edge;

	if (!has_changed && !term->is_observable && !term->behaviour->reports_repeats)
		return;
	term->value = *value;
	*value = before;
	LIST_FOREACH(edge, &term->readers, among_readers) {
		if (edge->observes && term_is_observed(term))
			edge->reader->observed_in = term->observed_in;
		if (edge->reader->behaviour->take)
			edge->reader->behaviour->take(edge, &before);
		term_schedule(edge->reader);
	}
	if (has_changed && term->thresholds)
		thresholds_cross(term, before.is_nan);
	if (has_changed && !LIST_EMPTY(&term->queries)) {
		decimal_write(&term->value, &result);
		report(term, &result);
	}
}

void term_update_truth(struct term *term, bool holds, bool is_nan)
{
	static const struct value truths[] = {VALUE_OF_DIGIT(0), VALUE_OF_DIGIT(1)};

	if (is_nan || term->value.is_nan || term->thresholds || !LIST_EMPTY(&term->readers)) {
		term_update(term, &(struct decimal){.word = holds, .is_nan = is_nan});
	} else if (term->value.word != holds) {
		term->value.word = holds;
		report(term, &truths[holds]);
	}
}

void graph_propagate(struct graph *graph)
{
	for (unsigned height = 1; height <= graph->highest_due; height++) {
		while (graph->due[height]) {
			struct term *term = graph->due[height];

			graph->due[height] = term->next_due;
			term->is_due = false;
			term->behaviour->compute(term, &graph->spare);
			decimal_round(&graph->spare);
			term_update(term, &graph->spare);
		}
	}
	graph->highest_due = 0;
	graph->step++;
}

void queries_begin_instant(struct queries *queries)
{
	queries->graph.is_in_instant = true;
}

void queries_end_instant(struct queries *queries)
{
	struct graph *graph = &queries->graph;
	struct value result;

	graph_propagate(graph);
	graph->is_in_instant = false;
	for (guint i = 0; i < graph->unreported->len; i++) {
		struct term *term = graph->unreported->pdata[i];

		term->is_unreported = false;
		decimal_write(&term->value, &result);
		report(term, &result);
	}
	g_ptr_array_set_size(graph->unreported, 0);
}
