/* The term for estimate(). It saves no history, as it is within its tolerance from any start. */
#include "query/behaviours.h"
#include "query/estimator.h"

static bool start(struct term *term, const struct expression *expression,
                  G_GNUC_UNUSED GError **error)
{
	term->state = g_new(struct estimator, 1);
	estimator_init(term->state, expression->tolerance);
	return true;
}

static void stop(struct term *term)
{
	estimator_clear(term->state);
}

static void compute(struct term *term, struct decimal *result)
{
	struct estimator *estimator = term->state;

	estimator_take(estimator, &term_operand(term, 0)->value);
	decimal_set(result, &estimator->estimate.value);
	work_charge(term->graph->work, WORK_LOOK);
}

const struct behaviour estimate_behaviour = {.start = start, .stop = stop, .compute = compute};
