/*
 * Aggregates of the items that a pattern matches. A new aggregate gathers the existing items a
 * slice at a time. It keeps no list of them, as each change comes with the item's name and previous
 * value.
 */
#include "query/behaviours.h"
#include "query/tally.h"

struct aggregate {
	struct term *term;
	struct pattern *pattern;
	struct indexed_pattern indexed;
	struct tally tally; /* of the matches that the scan has passed */
	struct scan scan;
	GError *refusal; /* why a match could not be taken */
};

static bool start(struct term *term, const struct expression *expression, GError **error)
{
	struct graph *graph = term->graph;

	if (graph->pattern_count == GRAPH_MAX_PATTERNS)
		return error_set(error,
		                 "the expressions in use already have the limit of %d patterns",
		                 GRAPH_MAX_PATTERNS);
	struct pattern *pattern = pattern_new(span_of(expression->text), error);

	if (!pattern)
		return false;
	struct aggregate *aggregate = term->state = g_new(struct aggregate, 1);

	*aggregate = (struct aggregate){.term = term, .pattern = pattern};
	tally_init(&aggregate->tally, term->operation);
	scan_init(&aggregate->scan, pattern);
	pattern_index_add(graph->patterns, &aggregate->indexed, pattern);
	graph->pattern_count++;
	term->height = 1;
	term->is_observable = true;
	return true;
}

static void empty(struct aggregate *aggregate)
{
	struct graph *graph = aggregate->term->graph;
	struct tally *tally = &aggregate->tally;

	if (tally_ranks(tally))
		graph->ranked -= (size_t)tally->count;
	work_charge(graph->work, tally->ranking.block_count * WORK_TERM +
	                                 (size_t)tally->wide_in_ranking * WORK_LOOK);
	tally_clear(tally);
	tally_init(tally, tally->operation);
}

static void stop(struct term *term)
{
	struct aggregate *aggregate = term->state;

	empty(aggregate);
	term->graph->pattern_count--;
	pattern_index_remove(&aggregate->indexed);
	pattern_free(aggregate->pattern);
	g_clear_error(&aggregate->refusal);
}

static void compute(struct term *term, struct decimal *result)
{
	const struct aggregate *aggregate = term->state;

	tally_read(&aggregate->tally, result);
}

const struct behaviour pattern_behaviour = {.start = start, .stop = stop, .compute = compute};

static bool can_rank(const struct aggregate *aggregate, GError **error)
{
	const struct graph *graph = aggregate->term->graph;

	if (graph->ranked == GRAPH_MAX_RANKED)
		return error_set(error,
		                 "the patterns of min and max already have the limit of %d matches",
		                 GRAPH_MAX_RANKED);
	return aggregate->scan.is_done || !graph->host.has_memory ||
	       graph->host.has_memory(graph->host.context, error);
}

/* A match that does not fit leaves the tally empty for good, and so NaN. */
static bool include(struct aggregate *aggregate, const struct decimal *value)
{
	struct graph *graph = aggregate->term->graph;
	bool ranks = tally_ranks(&aggregate->tally);

	if (ranks && !can_rank(aggregate, &aggregate->refusal)) {
		empty(aggregate);
		return false;
	}
	graph->ranked += ranks;
	tally_add(&aggregate->tally, value);
	work_charge(graph->work, ranks ? WORK_STEP / 2 : WORK_LOOK);
	return true;
}

static void exclude(struct aggregate *aggregate, const struct decimal *value)
{
	struct graph *graph = aggregate->term->graph;
	bool ranks = tally_ranks(&aggregate->tally);

	graph->ranked -= ranks;
	tally_remove(&aggregate->tally, value);
	work_charge(graph->work, ranks ? WORK_STEP / 2 : WORK_LOOK);
}

static bool take_match(void *context, void *item)
{
	struct aggregate *aggregate = context;
	struct graph *graph = aggregate->term->graph;
	struct value value;

	if (graph->host.is_definition && graph->host.is_definition(item))
		return true;
	graph->host.read(item, &value);
	decimal_read(&graph->spare, &value);
	return include(aggregate, &graph->spare);
}

bool pattern_gather(struct term *term)
{
	struct aggregate *aggregate = term->state;
	struct graph *graph = term->graph;

	if (aggregate->scan.is_done || aggregate->refusal)
		return true;
	scan_run(&aggregate->scan, graph->host.catalog, graph->work, take_match, aggregate);
	compute(term, &term->value);
	decimal_round(&term->value);
	return aggregate->scan.is_done || aggregate->refusal;
}

bool pattern_check(const struct term *term, GError **error)
{
	const struct aggregate *aggregate = term->state;

	return !aggregate->refusal || error_set(error, "%s", aggregate->refusal->message);
}

void patterns_take(struct graph *graph, struct pattern_matches matches,
                   const struct item_change *change)
{
	struct decimal before = {0}, after = {0};

	decimal_read(&before, change->before);
	decimal_read(&after, change->after);
	for (size_t i = 0; i < matches.count; i++) {
		struct aggregate *aggregate =
			OWNER_OF(matches.entries[i], struct aggregate, indexed);

		if (aggregate->refusal || !scan_has_passed(&aggregate->scan, change->name))
			continue;
		if (change->before->kind != VALUE_ABSENT)
			exclude(aggregate, &before);
		if (change->after->kind != VALUE_ABSENT)
			include(aggregate, &after);
		if (change->is_sample)
			aggregate->term->observed_in = graph->step;
		term_schedule(aggregate->term);
	}
	decimal_clear(&before);
	decimal_clear(&after);
}
