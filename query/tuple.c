/*
 * The term of a tuple. The graph carries only numbers, so its value there is a count of its
 * changes, or NaN. Only a definition may read it, and results are taken from its state.
 */
#include "core/value/tuple.h"

#include "query/behaviours.h"

static bool start(struct term *term, G_GNUC_UNUSED const struct expression *expression,
                  G_GNUC_UNUSED GError **error)
{
	term->state = g_new0(struct tuple_state, 1);
	for (unsigned i = 0; i < term->edge_count; i++)
		if (term_operand(term, i)->operation == OPERATION_ITEM)
			input_keep_digits(term_operand(term, i));
	return true;
}

static void stop(struct term *term)
{
	value_clear(&((struct tuple_state *)term->state)->value);
}

static void compute(struct term *term, struct decimal *result)
{
	struct tuple_state *state = term->state;
	struct value parts[TUPLE_MAX_PARTS];
	struct value next;

	for (unsigned i = 0; i < term->edge_count; i++) {
		const struct term *operand = term_operand(term, i);

		if (operand->keeps_digits)
			parts[i] = *input_digits(operand);
		else
			decimal_write(&operand->value, &parts[i]);
	}
	value_from_parts(&next, parts, term->edge_count);
	if (!value_same(&next, &state->value)) {
		value_assign(&state->value, &next);
		state->changes++;
	}
	decimal_set_integer(result, state->changes);
	if (next.kind == VALUE_NAN)
		decimal_read(result, &value_nan);
	value_clear(&next);
	work_charge(term->graph->work, WORK_STEP / 2);
}

const struct behaviour tuple_behaviour = {.start = start, .stop = stop, .compute = compute};
