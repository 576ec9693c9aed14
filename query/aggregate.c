/* Operations on any number of listed operands. */
#include "query/behaviours.h"
#include "query/tally.h"

static bool start(struct term *term, G_GNUC_UNUSED const struct expression *expression,
                  G_GNUC_UNUSED GError **error)
{
	struct tally *tally = term->state = g_new(struct tally, 1);

	tally_init(tally, term->operation);
	for (unsigned i = 0; i < term->edge_count; i++)
		tally_add(tally, &term_operand(term, i)->value);
	return true;
}

static void stop(struct term *term)
{
	tally_clear(term->state);
}

static void take(struct edge *edge, const struct decimal *before)
{
	tally_add(edge->reader->state, &edge->operand->value);
	tally_remove(edge->reader->state, before);
}

static void compute(struct term *term, struct decimal *result)
{
	tally_read(term->state, result);
}

const struct behaviour aggregate_behaviour = {
	.start = start, .stop = stop, .take = take, .compute = compute};
