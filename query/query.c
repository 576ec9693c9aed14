/*
 * Adds and removes queries, and passes events to the graph. The graph can change shape only while
 * it is at rest, so until then new and removed queries wait here.
 */
#include "core/value/sample_stream.h"
#include "query/behaviours.h"
#include "query/events.h"

struct queries *queries_new(const struct query_host *host)
{
	struct queries *queries = g_new0(struct queries, 1);

	graph_init(&queries->graph, host);
	STAILQ_INIT(&queries->events);
	TAILQ_INIT(&queries->running);
	TAILQ_INIT(&queries->waiting);
	TAILQ_INIT(&queries->removed);
	return queries;
}

static bool is_at_rest(const struct queries *queries)
{
	return !queries->is_behind && !queries->graph.is_in_instant;
}

static void move(struct queries *queries, struct query *query, struct query_list *list)
{
	if (query->list)
		TAILQ_REMOVE(query->list, query, in_list);
	TAILQ_INSERT_TAIL(list, query, in_list);
	query->list = list;
	work_charge(queries->graph.work, WORK_LOOK);
}

static void query_free(struct query *query)
{
	if (query->list)
		TAILQ_REMOVE(query->list, query, in_list);
	g_clear_pointer(&query->term, term_unref);
	g_clear_pointer(&query->patterns, g_ptr_array_unref);
	g_free(query->text);
	g_free(query);
}

static void free_all(struct query_list *list)
{
	for (struct query *next, *query = TAILQ_FIRST(list); query; query = next) {
		next = TAILQ_NEXT(query, in_list);
		query_free(query);
	}
}

void queries_free(struct queries *queries)
{
	job_cancel(queries->graph.work, &queries->job);
	events_clear(&queries->events);
	queries->graph.host.unfollow = NULL;
	free_all(&queries->running);
	free_all(&queries->waiting);
	free_all(&queries->removed);
	g_slist_free_full(queries->detached, (GDestroyNotify)term_unref);
	graph_clear(&queries->graph);
	g_free(queries);
}

static struct expression *parse(const struct query *query, bool may_be_stream, GError **error)
{
	struct span text = span_of(query->text);
	bool is_stream = may_be_stream && name_is_stream(text);

	text.length -= is_stream ? strlen(STREAM_SUFFIX) : 0;
	struct expression *tree = expression_parse(text, error);

	return tree && is_stream ? expression_wrap(tree, OPERATION_STREAM) : tree;
}

static bool acquire_patterns(struct graph *graph, struct query *query,
                             const struct expression *expression, GError **error)
{
	for (unsigned i = 0; i < expression->operands->len; i++)
		if (!acquire_patterns(graph, query, expression_operand(expression, i), error))
			return false;
	if (behaviour_of(expression) != &pattern_behaviour)
		return true;
	struct term *term = term_obtain(graph, span_of(query->text), expression, error);

	if (!term)
		return false;
	if (!query->patterns)
		query->patterns = g_ptr_array_new_with_free_func((GDestroyNotify)term_unref);
	g_ptr_array_add(query->patterns, term);
	return true;
}

static bool gather(const struct query *query)
{
	for (guint i = 0; query->patterns && i < query->patterns->len; i++)
		if (!pattern_gather(query->patterns->pdata[i]))
			return false;
	return true;
}

/*
 * Gives the query its term, once its patterns have all of their items. So nothing is ever built on
 * a partial total. Returns false only for an error.
 */
static bool build(struct graph *graph, struct query *query, const struct expression *tree,
                  GError **error)
{
	work_charge(graph->work, strlen(query->text) * WORK_LOOK);
	if (!query->patterns && !acquire_patterns(graph, query, tree, error))
		return false;
	if (!gather(query))
		return true;
	for (guint i = 0; query->patterns && i < query->patterns->len; i++)
		if (!pattern_check(query->patterns->pdata[i], error))
			return false;
	query->term = term_obtain(graph, span_of(query->text), tree, error);
	return query->term;
}

static void run(struct queries *queries, struct query *query)
{
	const struct query_host *host = &queries->graph.host;
	struct value first = value_nan;

	g_clear_pointer(&query->patterns, g_ptr_array_unref);
	g_clear_pointer(&query->text, g_free);
	move(queries, query, &queries->running);
	if (query->term) {
		LIST_INSERT_HEAD(&query->term->queries, query, among_queries);
		term_read(query->term, &first);
	}
	if (query->term && query->term->operation == OPERATION_STREAM)
		stream_report(query->term, query, false);
	else
		host->result(host->context, query->owner, &first);
}

/* Queries take turns, so that a wide pattern does not delay a narrow one. */
static void give_turn(struct queries *queries, struct query *query)
{
	const struct query_host *host = &queries->graph.host;
	g_autoptr(GError) error = NULL;

	move(queries, query, &queries->waiting);
	if (!gather(query))
		return;
	g_autoptr(expression_tree) tree = parse(query, true, NULL);

	if (!build(&queries->graph, query, tree, &error) && host->refused)
		host->refused(host->context, query->owner, error);
	if (query->term || error)
		run(queries, query);
}

static bool has_chores(const struct queries *queries)
{
	return !TAILQ_EMPTY(&queries->removed) || !TAILQ_EMPTY(&queries->waiting);
}

static bool work_off(struct job *job)
{
	struct queries *queries = OWNER_OF(job, struct queries, job);

	queries->is_behind = !events_catch_up(&queries->events, &queries->graph);
	if (!is_at_rest(queries))
		return !queries->is_behind;
	while (has_chores(queries) && work_remains(queries->graph.work)) {
		if (!TAILQ_EMPTY(&queries->removed))
			query_free(TAILQ_FIRST(&queries->removed));
		else
			give_turn(queries, TAILQ_FIRST(&queries->waiting));
	}
	return !has_chores(queries);
}

static void work_later(struct queries *queries)
{
	job_defer(queries->graph.work, &queries->job, work_off);
}

void queries_finish(struct queries *queries)
{
	job_finish(queries->graph.work, &queries->job);
}

static void submit(struct queries *queries, const struct event *event)
{
	struct graph *graph = &queries->graph;

	if (queries->is_behind || !events_take_one(event, graph))
		events_add(&queries->events, event, graph);
	queries->is_behind = !STAILQ_EMPTY(&queries->events) || !graph_catch_up(graph);
	if (queries->is_behind)
		work_later(queries);
}

/* `name` is empty unless the query is a definition. */
static struct query *query_new(struct queries *queries, struct span name, struct span expression,
                               void *owner, nanos now, GError **error)
{
	struct query *query = g_new(struct query, 1);

	*query = (struct query){.owner = owner,
	                        .text = g_strndup(expression.bytes, expression.length)};
	g_autoptr(expression_tree) tree =
		name_check(expression, error) ? parse(query, name.length == 0, error) : NULL;

	if (tree && name.length > 0) {
		tree = expression_wrap(tree, OPERATION_DEFINITION);
		tree->text = g_strndup(name.bytes, name.length);
	}
	if (tree && queries->count == GRAPH_MAX_QUERIES) {
		error_set(error, "%s would be one more than the limit of %d expressions in use",
		          quote_span(expression).text, GRAPH_MAX_QUERIES);
	} else if (tree) {
		queries_advance(queries, now);
		if (!is_at_rest(queries) || build(&queries->graph, query, tree, error))
			return query;
	}
	query_free(query);
	return NULL;
}

static void admit(struct queries *queries, struct query *query)
{
	queries->count++;
	if (query->term) {
		run(queries, query);
	} else {
		move(queries, query, &queries->waiting);
		work_later(queries);
	}
}

struct query *queries_add(struct queries *queries, struct span expression, void *owner, nanos now,
                          GError **error)
{
	struct query *query = query_new(queries, (struct span){0}, expression, owner, now, error);

	if (query)
		admit(queries, query);
	return query;
}

void queries_remove(struct queries *queries, struct query *query)
{
	queries->count--;
	if (query->term)
		LIST_REMOVE(query, among_queries);
	if (is_at_rest(queries) && work_remains(queries->graph.work)) {
		query_free(query);
	} else {
		move(queries, query, &queries->removed);
		work_later(queries);
	}
}

bool queries_define(struct queries *queries, struct span name, struct span expression, void *owner,
                    nanos now, GError **error)
{
	struct graph *graph = &queries->graph;
	struct work *work = graph->work;

	queries_finish(queries);
	if (!definition_check(graph, name, error))
		return false;
	/* The next definition may read this one, so it cannot wait. */
	graph->work = &graph->endless_work;
	struct query *query = query_new(queries, name, expression, owner, now, error);

	graph->work = work;
	if (!query)
		return false;
	if (!definition_add(graph, name, expression, query->term, error)) {
		query_free(query);
		return false;
	}
	admit(queries, query);
	return true;
}

bool queries_have_patterns(const struct queries *queries)
{
	return queries->graph.pattern_count > 0;
}

bool queries_may_read(const struct queries *queries, struct span name,
                      const struct query_input *input)
{
	return input || pattern_index_may_match(queries->graph.patterns, name);
}

void queries_change(struct queries *queries, const struct item_change *change, nanos now)
{
	if (!queries->is_behind && !queries_have_patterns(queries) &&
	    !input_needs((struct term *)change->input, change))
		return;
	submit(queries, &(struct event){EVENT_CHANGE, now, change});
}

void queries_begin_instant(struct queries *queries)
{
	submit(queries, &(struct event){.kind = EVENT_BEGIN_INSTANT});
}

void queries_end_instant(struct queries *queries)
{
	submit(queries, &(struct event){.kind = EVENT_END_INSTANT});
	if (has_chores(queries))
		work_later(queries);
}

nanos queries_deadline(const struct queries *queries)
{
	return queries->is_behind ? NEVER : heap_lowest_rank(&queries->graph.timers);
}

void queries_advance(struct queries *queries, nanos now)
{
	if (!queries->is_behind)
		submit(queries, &(struct event){.kind = EVENT_TIME, .now = now});
}

bool queries_are_behind(const struct queries *queries)
{
	return queries->is_behind;
}
