/* Numbers, and the operations that take one or two operands and remember nothing. */
#include "query/behaviours.h"

static bool start(struct term *term, const struct expression *expression,
                  G_GNUC_UNUSED GError **error)
{
	if (term->operation == OPERATION_NUMBER)
		decimal_parse(&term->value, span_of(expression->text));
	return true;
}

static void compute(struct term *term, struct decimal *result)
{
	if (term->operation == OPERATION_NUMBER)
		return;
	decimal_set(result, &term_operand(term, 0)->value);
	if (result->is_nan)
		return;
	switch (term->operation) {
	case OPERATION_MULTIPLY:
		decimal_multiply(result, &term_operand(term, 1)->value);
		break;
	case OPERATION_DIVIDE:
		decimal_divide(result, &term_operand(term, 1)->value);
		break;
	case OPERATION_NEGATE:
		decimal_negate(result);
		break;
	case OPERATION_ABS:
		decimal_make_positive(result);
		break;
	case OPERATION_NOT:
		decimal_set_integer(result, decimal_is_zero(result));
		break;
	default:
		break;
	}
}

const struct behaviour arithmetic_behaviour = {.start = start, .compute = compute};
