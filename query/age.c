/* age(): the whole seconds since an item was last published, whatever has become of its value. */
#include "query/behaviours.h"
#include "query/timer.h"

struct age {
	struct timer timer;
	nanos published_at; /* or NEVER */
};

static bool start(struct term *term, const struct expression *expression, GError **error)
{
	const struct term *item = term_operand(term, 0);

	if (item->operation != OPERATION_ITEM)
		return error_set(error,
		                 "%s is a definition, which nobody publishes; take the age of an "
		                 "item that it reads",
		                 quote(expression_operand(expression, 0)->text).text);
	struct age age = {{.term = term}, input_published_at(item)};

	term->state = g_memdup2(&age, sizeof(age));
	return true;
}

static void stop(struct term *term)
{
	timer_set(&((struct age *)term->state)->timer, NEVER);
}

static void take(struct edge *edge, G_GNUC_UNUSED const struct decimal *before)
{
	((struct age *)edge->reader->state)->published_at = edge->reader->graph->published_at;
}

static void compute(struct term *term, struct decimal *result)
{
	struct age *age = term->state;
	bool is_known = age->published_at != NEVER;
	/* A trace may span more nanoseconds than 64 bits hold. */
	fixed elapsed = (fixed)term->graph->now - age->published_at;

	decimal_set_integer(result, (long)(MAX(elapsed, 0) / SECOND));
	result->is_nan = !is_known;
	timer_set(&age->timer, is_known ? timer_next_tick(&age->timer, age->published_at) : NEVER);
}

const struct behaviour age_behaviour = {
	.start = start,
	.stop = stop,
	.take = take,
	.compute = compute,
};
