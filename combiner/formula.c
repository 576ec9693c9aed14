#include "combiner/formula.h"

#include "combiner/evaluator.h"
#include "combiner/owners.h"

#include <math.h>

bool formula_start(struct formula *formula, struct sample_room *room, GError **error)
{
	for (unsigned i = 0; i < formula->operands->len; i++)
		if (!formula_start(formula_operand(formula, i), room, error))
			return false;
	if (formula->part || !expression_needs_evaluator(formula->expression))
		return true;
	formula->evaluator = evaluator_new(formula, room, error);
	return formula->evaluator;
}

static const struct decimal *operand_value(const struct formula *formula, unsigned index)
{
	return &formula_operand(formula, index)->value;
}

static bool holds(enum operation comparison, const struct decimal *difference)
{
	int sign = decimal_compare(difference, &(struct decimal){0});

	switch (comparison) {
	case OPERATION_LESS:
		return sign < 0;
	case OPERATION_AT_MOST:
		return sign <= 0;
	case OPERATION_GREATER:
		return sign > 0;
	case OPERATION_AT_LEAST:
		return sign >= 0;
	case OPERATION_UNEQUAL:
		return sign != 0;
	default:
		return sign == 0;
	}
}

/* Takes a further operand into the result. Neither is NaN. */
static void fold(enum operation operation, struct decimal *result, const struct decimal *operand)
{
	switch (operation) {
	case OPERATION_MULTIPLY:
		decimal_multiply(result, operand);
		break;
	case OPERATION_DIVIDE:
		decimal_divide(result, operand);
		break;
	case OPERATION_AND:
		decimal_set_integer(result, !decimal_is_zero(result) && !decimal_is_zero(operand));
		break;
	case OPERATION_OR:
		decimal_set_integer(result, !decimal_is_zero(result) || !decimal_is_zero(operand));
		break;
	case OPERATION_MIN:
	case OPERATION_MAX:
		if (decimal_compare(operand, result) == (operation == OPERATION_MAX ? 1 : -1))
			decimal_set(result, operand);
		break;
	default:
		decimal_add(result, operand);
	}
}

static void compute_operation(struct formula *formula)
{
	enum operation operation = formula_operation(formula);
	struct decimal *result = &formula->value;

	decimal_set(result, operand_value(formula, 0));
	for (unsigned i = 1; i < formula->operands->len; i++) {
		result->is_nan |= operand_value(formula, i)->is_nan;
		if (!result->is_nan)
			fold(operation, result, operand_value(formula, i));
	}
	if (result->is_nan)
		return;
	if (formula_compares(formula) || operation == OPERATION_NOT)
		decimal_set_integer(result, holds(operation, result));
	else if (operation == OPERATION_NEGATE ||
	         (operation == OPERATION_ABS && decimal_is_negative(result)))
		decimal_negate(result);
}

/*
 * A source's average comes in place of its sum, as a sum and a count that arrive apart would give
 * a wild quotient in between. The product is the sum but for the average's rounding, which is
 * taken off again.
 */
static void total_of_average(struct decimal *average, const struct decimal *count)
{
	double size = fabs(decimal_to_double(average));
	double rounding = MIN(size * 10, 1) * pow(10, -QUOTIENT_DIGITS) * decimal_to_double(count);

	decimal_multiply(average, count);
	if (rounding > 0 && decimal_to_double(count) > 1)
		decimal_round_at(average, (int)ceil(log10(rounding)));
}

static void compute_matches(struct formula *formula)
{
	enum operation operation = formula_operation(formula);
	struct decimal *result = &formula->value;
	struct decimal matches = {0};
	struct decimal value = {0};
	bool has_nan = false;

	decimal_set(result, &(struct decimal){.is_nan = true});
	for (unsigned i = 0; i < formula->operands->len; i += MATCHES_OPERANDS) {
		const struct decimal *count = operand_value(formula, i + MATCHES_COUNT);

		decimal_set(&value, operand_value(formula, i + MATCHES_VALUE));
		if (!value.is_nan && operation == OPERATION_AVG) {
			total_of_average(&value, count);
			decimal_add(&matches, count);
		}
		if (value.is_nan)
			has_nan |= count->is_nan || !decimal_is_zero(count);
		else if (result->is_nan)
			decimal_set(result, &value);
		else
			fold(operation, result, &value);
	}
	result->is_nan |= has_nan;
	if (operation == OPERATION_AVG)
		decimal_divide(result, &matches);
	decimal_clear(&matches);
	decimal_clear(&value);
}

static void read_part(struct formula *leaf)
{
	decimal_set(&leaf->value, &leaf->part->value);
	leaf->value.is_nan |= leaf->is_optional && leaf->part->is_given_up;
	leaf->is_awaited =
		leaf->part->is_awaited && !(leaf->is_optional && leaf->part->is_given_up);
	leaf->has_sample = leaf->part->has_sample;
	leaf->has_lost_samples = leaf->part->has_lost_samples;
}

void formula_compute(struct formula *formula, nanos now)
{
	formula->is_awaited = formula->has_sample = formula->has_lost_samples = false;
	for (unsigned i = 0; i < formula->operands->len; i++) {
		struct formula *operand = formula_operand(formula, i);

		formula_compute(operand, now);
		formula->is_awaited |= operand->is_awaited;
		formula->has_sample |= operand->has_sample;
		formula->has_lost_samples |= operand->has_lost_samples;
	}
	if (formula->part)
		read_part(formula);
	else if (formula->evaluator)
		evaluator_compute(formula->evaluator, now);
	else if (formula_has_matches(formula))
		compute_matches(formula);
	else if (formula->operands->len > 0)
		compute_operation(formula);
	decimal_round(&formula->value);
	formula->size = formula->value.is_nan ? NAN : fabs(decimal_to_double(&formula->value));
}

nanos formula_deadline(const struct formula *formula)
{
	nanos deadline = formula->evaluator ? evaluator_deadline(formula->evaluator) : NEVER;

	for (unsigned i = 0; i < formula->operands->len; i++)
		deadline = nanos_earlier(deadline, formula_deadline(formula_operand(formula, i)));
	return deadline;
}
