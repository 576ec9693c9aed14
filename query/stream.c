/* The term that reports its operand's every sample to the host. */
#include "query/behaviours.h"

void stream_report(const struct term *stream, const struct query *query, bool is_sample)
{
	const struct query_host *host = &stream->graph->host;
	struct value value;

	decimal_write(&term_operand(stream, 0)->value, &value);
	host->stream(host->context, query->owner, &value, is_sample);
	work_charge(stream->graph->work, WORK_TERM);
}

static bool start(struct term *term, G_GNUC_UNUSED const struct expression *expression,
                  GError **error)
{
	return term_listen_beneath(term, term_operand(term, 0), error);
}

/*
 * A stream reports at each step, even within an instant. Its own value stays 0, and gives no
 * result.
 */
static void compute(struct term *term, struct decimal *result)
{
	const struct query *query;

	LIST_FOREACH(query, &term->queries, among_queries)
		stream_report(term, query, term_is_observed(term));
	decimal_clear(result);
}

static void report_gap(struct term *term)
{
	const struct query_host *host = &term->graph->host;
	const struct query *query;

	LIST_FOREACH(query, &term->queries, among_queries)
		host->stream(host->context, query->owner, NULL, false);
}

const struct behaviour stream_behaviour = {.start = start, .compute = compute, .lose = report_gap};
