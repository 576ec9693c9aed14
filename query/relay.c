/* Terms that pass on their operand's value and its samples: streams, and definitions' names. */
#include "query/behaviours.h"

void stream_report(const struct term *stream, const struct query *query, bool is_sample)
{
	const struct query_host *host = &stream->graph->host;
	struct value value;

	decimal_write(&term_operand(stream, 0)->value, &value);
	host->stream(host->context, query->owner, &value, is_sample);
	work_charge(stream->graph->work, WORK_TERM);
}

static bool start_stream(struct term *term, const struct expression *expression G_GNUC_UNUSED,
                         GError **error)
{
	return term_listen_beneath(term, term_operand(term, 0), error);
}

/* It reports at each step, even within an instant. Its own value stays 0, and gives no result. */
static void compute_stream(struct term *term, struct decimal *result)
{
	const struct query *query;

	LIST_FOREACH(query, &term->queries, among_queries)
		stream_report(term, query, term_is_observed(term));
	decimal_clear(result);
}

const struct behaviour stream_behaviour = {.start = start_stream, .compute = compute_stream};

static bool start_definition(struct term *term, const struct expression *expression G_GNUC_UNUSED,
                             GError **error G_GNUC_UNUSED)
{
	term->is_observable = true;
	term->is_constant = false;
	return true;
}

static void compute_definition(struct term *term, struct decimal *result)
{
	if (term->is_detached)
		term->observed_in = 0;
	decimal_set(result, term->is_detached ? &term->value : &term_operand(term, 0)->value);
}

const struct behaviour definition_behaviour = {.start = start_definition,
                                               .compute = compute_definition};

const struct term *term_behind_names(const struct term *term)
{
	while (term->operation == OPERATION_DEFINITION)
		term = term_operand(term, 0);
	return term;
}

struct query_input *queries_detach_definition(struct queries *queries, const char *name)
{
	struct term *term = g_hash_table_lookup(queries->graph.definitions, name);

	queries_finish(queries);
	term->is_detached = true;
	return (struct query_input *)term;
}

void queries_attach_definition(struct queries *queries, const char *name, nanos now)
{
	struct term *term = g_hash_table_lookup(queries->graph.definitions, name);

	queries_finish(queries);
	term->is_detached = false;
	term_schedule(term);
	queries_advance(queries, now);
}
