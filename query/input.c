/* The terms that stand for named items, through which their changes enter the graph. */
#include "query/behaviours.h"

struct input {
	void *item;           /* the host's */
	struct value *digits; /* NULL unless the term keeps_digits */
};

static bool start(struct term *term, const struct expression *expression, GError **error)
{
	const struct query_host *host = &term->graph->host;
	struct input input = {.item = host->follow(host->context, span_of(expression->text),
	                                           (struct query_input *)term, error)};

	if (!input.item)
		return false;
	term->state = g_memdup2(&input, sizeof(input));
	term->is_observable = true;
	input_catch_up(term);
	return true;
}

static void stop(struct term *term)
{
	const struct query_host *host = &term->graph->host;
	const struct input *input = term->state;

	g_free(input->digits);
	if (host->unfollow)
		host->unfollow(host->context, input->item);
}

const struct behaviour item_behaviour = {.start = start, .stop = stop};

void input_catch_up(struct term *item)
{
	const struct input *input = item->state;
	struct value latest;

	item->graph->host.read(input->item, &latest);
	decimal_read(&item->value, &latest);
}

void input_keep_digits(struct term *item)
{
	struct input *input = item->state;

	if (!input->digits)
		input->digits = g_new(struct value, 1);
	item->keeps_digits = true;
	item->graph->host.read(input->item, input->digits);
}

const struct value *input_digits(const struct term *item)
{
	return ((const struct input *)item->state)->digits;
}

nanos input_published_at(const struct term *item)
{
	return item->graph->host.published_at(((const struct input *)item->state)->item);
}

/*
 * A term with a history is connected straight to each item beneath it, unless a definition lies
 * between.
 */
static void lose_histories_above(const struct term *term)
{
	const struct edge *edge;

	LIST_FOREACH(edge, &term->readers, among_readers) {
		struct term *reader = edge->reader;

		if (reader->behaviour->lose)
			reader->behaviour->lose(reader);
		else if (edge->observes && !reader->is_detached && !reader->is_due)
			lose_histories_above(reader);
		if (edge->observes)
			term_schedule(reader);
		work_charge(term->graph->work, WORK_LOOK);
	}
}

void input_take(struct term *item, const struct item_change *change)
{
	struct graph *graph = item->graph;

	if (change->is_sample)
		item->observed_in = graph->step;
	if (item->keeps_digits)
		*((struct input *)item->state)->digits = *change->after;
	graph->published_at = change->is_sample ? graph->now : change->published_at;
	decimal_read(&graph->spare, change->after);
	term_update(item);
	if (change->follows_gap)
		lose_histories_above(item);
}
