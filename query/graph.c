/* Carries changes up the graph. It can stop between any two terms, and go on later. */
#include "query/behaviours.h"

void graph_init(struct graph *graph, const struct query_host *host)
{
	graph->host = *host;
	work_init(&graph->endless_work, INT64_MAX);
	graph->work = host->work ? host->work : &graph->endless_work;
	graph->definitions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	graph->definition_keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	graph->histories = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	graph->patterns = pattern_index_new();
	graph->own_samples = (struct sample_room){0, host->has_memory, host->context};
	graph->samples = host->samples ? host->samples : &graph->own_samples;
	graph->now = INT64_MIN;
	graph->step = 1;
	graph->lowest_due = UINT_MAX;
	STAILQ_INIT(&graph->unreported);
}

void graph_clear(struct graph *graph)
{
	g_hash_table_unref(graph->definitions);
	g_hash_table_unref(graph->definition_keys);
	g_hash_table_unref(graph->histories);
	pattern_index_free(graph->patterns);
	heap_clear(&graph->timers);
	decimal_clear(&graph->spare);
}

void term_update(struct term *term)
{
	struct graph *graph = term->graph;
	bool has_changed = decimal_compare(&graph->spare, &term->value) != 0;
	struct decimal before = term->value;

	if (!has_changed && !term->is_observable && !term->behaviour->reports_repeats)
		return;
	term->value = graph->spare;
	graph->spare = before;
	graph->untold = LIST_FIRST(&term->readers);
	if (has_changed && term->thresholds) {
		graph->crossing = term;
		thresholds_begin_crossing(term, before.is_nan);
	}
	if (has_changed && !LIST_EMPTY(&term->queries))
		(graph->is_in_instant ? term_report_after_instant : term_report_value)(term);
}

/* Tells the readers of the term that was last updated. */
static bool tell_readers(struct graph *graph)
{
	for (struct edge *edge; (edge = graph->untold);) {
		if (!work_remains(graph->work))
			return false;
		if (edge->observes && term_is_observed(edge->operand))
			edge->reader->observed_in = graph->step;
		if (edge->reader->behaviour->take)
			edge->reader->behaviour->take(edge, &graph->spare);
		term_schedule(edge->reader);
		graph->untold = LIST_NEXT(edge, among_readers);
		work_charge(graph->work, 2 * WORK_LOOK);
	}
	if (graph->crossing && !thresholds_cross(graph->crossing))
		return false;
	graph->crossing = NULL;
	return true;
}

static void compute_lowest(struct graph *graph)
{
	while (!graph->due[graph->lowest_due])
		graph->lowest_due++;
	struct term *term = graph->due[graph->lowest_due];

	graph->due[graph->lowest_due] = term->next_due;
	if (--graph->due_count == 0)
		graph->lowest_due = UINT_MAX;
	term->is_due = false;
	term->behaviour->compute(term, &graph->spare);
	decimal_round(&graph->spare);
	work_charge(graph->work, graph->spare.wide ? WORK_STEP : WORK_TERM);
	term_update(term);
}

static bool report_instant(struct graph *graph)
{
	for (struct term *term; (term = STAILQ_FIRST(&graph->unreported));) {
		if (!work_remains(graph->work))
			return false;
		STAILQ_REMOVE_HEAD(&graph->unreported, among_unreported);
		term->is_unreported = false;
		term_report_value(term);
	}
	return true;
}

bool graph_catch_up(struct graph *graph)
{
	if (!tell_readers(graph))
		return false;
	if (!graph->is_stepping)
		return true;
	while (graph->due_count > 0) {
		if (!work_remains(graph->work))
			return false;
		compute_lowest(graph);
		if (!tell_readers(graph))
			return false;
	}
	if (!graph->is_in_instant && !report_instant(graph))
		return false;
	graph->is_stepping = false;
	graph->step++;
	return true;
}
