/* The term that a definition's name stands for. It passes on its operand's value and samples. */
#include "query/behaviours.h"

static bool start(struct term *term, G_GNUC_UNUSED const struct expression *expression,
                  G_GNUC_UNUSED GError **error)
{
	term->is_observable = true;
	term->is_constant = false;
	return true;
}

static void compute(struct term *term, struct decimal *result)
{
	if (term->is_detached)
		term->observed_in = 0;
	decimal_set(result, term->is_detached ? &term->value : &term_operand(term, 0)->value);
}

const struct behaviour definition_behaviour = {.start = start, .compute = compute};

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
