/* The terms that stand for items, through which observations enter the graph. */
#include "query/behaviours.h"

struct input {
	const struct value *latest; /* the host's */
	char name[];
};

static bool start(struct term *term, const struct expression *expression, GError **error)
{
	const struct query_host *host = &term->graph->host;
	struct span name = span_of(expression->text);
	const struct value *latest =
		host->follow(host->context, name, (struct query_input *)term, error);

	if (!latest)
		return false;
	struct input *input = term->state = g_malloc0(sizeof(*input) + name.length + 1);

	input->latest = latest;
	memcpy(input->name, name.bytes, name.length);
	term->is_observable = true;
	input_catch_up(term);
	return true;
}

static void stop(struct term *term)
{
	const struct query_host *host = &term->graph->host;
	const struct input *input = term->state;

	if (host->unfollow)
		host->unfollow(host->context, span_of(input->name));
}

const struct behaviour item_behaviour = {.start = start, .stop = stop};

void input_catch_up(struct term *item)
{
	const struct input *input = item->state;

	decimal_read(&item->value, input->latest);
}

static void set_value(struct term *item, const struct value *value, nanos now)
{
	struct graph *graph = item->graph;

	windows_wake(graph, now);
	decimal_read(&graph->spare, value);
	term_update(item, &graph->spare);
	graph_settle(graph);
}

/* An observation can be skipped if only alerts read the item, and none of them would flip. */
static bool can_skip(const struct term *item, const struct value *value)
{
	return LIST_EMPTY(&item->readers) && LIST_EMPTY(&item->queries) &&
	       interval_contains(item->flip_free, interval_possible(value, 0));
}

void queries_observe(struct queries *queries, struct query_input *input, const struct value *value,
                     nanos now)
{
	struct term *item = (struct term *)input;

	if (can_skip(item, value))
		return;
	/* One step holds one sample of an item, so a second in the same instant starts another. */
	if (term_is_observed(item))
		graph_propagate(&queries->graph);
	item->observed_in = queries->graph.step;
	set_value(item, value, now);
}

void queries_set(struct queries *queries G_GNUC_UNUSED, struct query_input *input,
                 const struct value *value, nanos now)
{
	set_value((struct term *)input, value, now);
}
