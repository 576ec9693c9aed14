/* Notes which terms are due to be computed, and reports results to their queries. */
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
	graph->lowest_due = MIN(graph->lowest_due, term->height);
	graph->due_count++;
}

void term_report(struct term *term, const struct value *result)
{
	const struct query_host *host = &term->graph->host;
	const struct query *query;

	LIST_FOREACH(query, &term->queries, among_queries) {
		host->result(host->context, query->owner, result);
		work_charge(term->graph->work, WORK_TERM);
	}
}

void term_read(const struct term *term, struct value *result)
{
	if (G_UNLIKELY(term->is_tuple) && !term->value.is_nan)
		*result = ((const struct tuple_state *)term_behind_names(term)->state)->value;
	else
		decimal_write(&term->value, result);
}

void term_report_value(struct term *term)
{
	struct value result;

	term_read(term, &result);
	term_report(term, &result);
}

void term_report_after_instant(struct term *term)
{
	if (!term->is_unreported)
		STAILQ_INSERT_TAIL(&term->graph->unreported, term, among_unreported);
	term->is_unreported = true;
}
