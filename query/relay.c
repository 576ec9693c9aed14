/* Terms that pass on their operand's value and its samples: streams, and definitions' names. */
#include "query/relay.h"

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

static void report_gap(struct term *term)
{
	const struct query_host *host = &term->graph->host;
	const struct query *query;

	LIST_FOREACH(query, &term->queries, among_queries)
		host->stream(host->context, query->owner, NULL, false);
}

const struct behaviour stream_behaviour = {
	.start = start_stream, .compute = compute_stream, .lose = report_gap};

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

bool term_is_relayed(const struct term *term)
{
	return term->is_detached ||
	       (term->operation == OPERATION_DEFINITION && term_is_relayed(term_operand(term, 0)));
}

struct query_input *relay_detach(struct queries *queries, const char *name, enum operation aspect)
{
	g_autoptr(expression_tree) tree = expression_new(OPERATION_ITEM, NULL);

	tree->text = g_strdup(name);
	if (aspect != OPERATION_ITEM)
		tree = expression_wrap(tree, aspect);
	queries_finish(queries);
	struct term *term = term_acquire(&queries->graph, span_of(""), tree, NULL);

	term->is_detached = true;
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
	term_release(term);
}
