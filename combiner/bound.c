#include "combiner/bound.h"

#include <math.h>

/* Bounds are worked out in doubles, and this share is more than their errors can add up to. */
#define MARGIN 1e-11
/*
 * This exceeds the rounding error of a quotient or an average, and the digits that a bound leaves
 * out.
 */
#define LAST_PLACE 2e-17
#define DECIMAL_PRECISION 1e-47
#define DECIMAL_SMALLEST 1e-307
#define DECIMAL_LARGEST 1e307

double formula_gap(const struct formula *a, const struct formula *b)
{
	bool is_opposite = decimal_is_negative(&a->value) != decimal_is_negative(&b->value);
	double gap = is_opposite ? a->size + b->size : fabs(a->size - b->size);

	return fmax(gap - MARGIN * (a->size + b->size), 0);
}

static bool is_surely_nan(const struct formula *formula)
{
	return formula->value.is_nan && formula->bound == 0;
}

static double bound_of_leaf(const struct formula *leaf, enum radius_kind kind)
{
	const struct part *part = leaf->part;

	if (leaf->is_optional && part->is_given_up)
		return 0;
	if (part->radii[kind] == UNBOUNDED)
		return INFINITY;
	return part->radii[kind] && part->is_measurable
	               ? fixed_to_double(part->radii[kind]) + LAST_PLACE
	               : 0;
}

/* The least that the size of the true value can be. */
static double least_size(const struct formula *formula)
{
	return formula->size * (1 - MARGIN) - formula->bound;
}

static double bound_of_quotient(const struct formula *a, const struct formula *b)
{
	if (!(least_size(b) > 0))
		return INFINITY;
	return (a->bound + a->size / b->size * b->bound) / least_size(b) + LAST_PLACE;
}

/* What one operand adds to the bound of a list, given the bound of those before it. */
static double add_to_bound(const struct formula *list, double bound, const struct formula *operand)
{
	switch (formula_operation(list)) {
	case OPERATION_MIN:
	case OPERATION_MAX:
		return fmax(bound, operand->bound - formula_gap(list, operand));
	case OPERATION_AVG:
		return fmax(bound, operand->bound ? operand->bound + LAST_PLACE : 0);
	default:
		return bound + operand->bound;
	}
}

static bool is_truth(const struct formula *formula)
{
	return notations[formula_operation(formula)].binding <= BINDING_COMPARISON;
}

/*
 * A comparison or a logical result follows from the signs of its operands, so it is either exact or
 * unknown.
 */
static double bound_of_truth(const struct formula *formula)
{
	for (unsigned i = 0; i < formula->operands->len; i++) {
		const struct formula *operand = formula_operand(formula, i);

		if (operand->bound > 0 && !(least_size(operand) > 0))
			return INFINITY;
	}
	return 0;
}

static double bound_of_operation(const struct formula *formula)
{
	const struct formula *a = formula_operand(formula, 0);
	const struct formula *b = formula_operand(formula, formula->operands->len - 1);
	double bound = 0;

	if (is_truth(formula))
		return bound_of_truth(formula);
	if (formula_operation(formula) == OPERATION_DIVIDE)
		return bound_of_quotient(a, b);
	if (formula_operation(formula) == OPERATION_MULTIPLY)
		return a->bound * b->size + b->bound * a->size + a->bound * b->bound;
	for (unsigned i = 0; i < formula->operands->len; i++)
		bound = add_to_bound(formula, bound, formula_operand(formula, i));
	return bound;
}

/*
 * A source's aggregate is NaN both when it has no match and when a match is NaN, and its count
 * tells which. The two arrive apart, so nothing is known while they disagree.
 */
static double bound_of_matches(const struct formula *formula)
{
	bool is_known = true;
	double bound = 0;

	for (unsigned i = 0; i < formula->operands->len; i += MATCHES_OPERANDS) {
		const struct formula *value = formula_operand(formula, i + MATCHES_VALUE);
		const struct formula *count = formula_operand(formula, i + MATCHES_COUNT);

		if (is_surely_nan(value) && is_surely_nan(count))
			return 0;
		is_known &= isfinite(value->bound) && count->bound == 0 &&
		            value->value.is_nan != (count->size > 0);
		if (!value->value.is_nan)
			bound = add_to_bound(formula, bound, value);
	}
	return is_known ? bound : INFINITY;
}

/* A fusion is an average of readings. Whatever else an evaluator reads must be exact. */
static double bound_of_evaluator(const struct formula *formula)
{
	double bound = 0;

	for (unsigned i = 0; i < formula->operands->len; i++) {
		const struct formula *input = formula_operand(formula, i);

		if (input->bound > 0 && !input->is_reading)
			return INFINITY;
		bound = fmax(bound, input->bound);
	}
	if (isinf(bound) || formula->is_awaited)
		return INFINITY;
	return bound > 0 && operation_fuses(formula_operation(formula)) && !formula->value.is_nan
	               ? bound + LAST_PLACE
	               : 0;
}

static double bound_of_inner(const struct formula *formula)
{
	double loosest = 0;

	if (formula->evaluator)
		return bound_of_evaluator(formula);
	if (formula_has_matches(formula))
		return bound_of_matches(formula);
	for (unsigned i = 0; i < formula->operands->len; i++) {
		if (is_surely_nan(formula_operand(formula, i)))
			return 0;
		loosest = fmax(loosest, formula_operand(formula, i)->bound);
	}
	if (loosest == 0 || isinf(loosest))
		return loosest;
	/* A product of tiny doubles can come to 0, which would pass for exact. */
	return bound_of_operation(formula) + (is_truth(formula) ? 0 : DECIMAL_SMALLEST);
}

static void find_bounds(struct formula *formula, enum radius_kind kind)
{
	for (unsigned i = 0; i < formula->operands->len; i++)
		find_bounds(formula_operand(formula, i), kind);
	double bound = formula->part ? bound_of_leaf(formula, kind) : bound_of_inner(formula);

	if (bound != 0)
		bound = formula->size + bound < DECIMAL_LARGEST
		                ? bound * (1 + MARGIN) + formula->size * DECIMAL_PRECISION
		                : INFINITY;
	formula->bound = bound;
}

double formula_bound(struct formula *formula, enum radius_kind kind)
{
	find_bounds(formula, kind);
	bool is_measurable = formula->size + formula->bound < LARGEST_MEASURABLE;

	return formula->bound == 0 || is_measurable ? formula->bound : INFINITY;
}

nanos formula_doubted_since(const struct formula *formula)
{
	if (isfinite(formula->bound))
		return NEVER;
	nanos since = formula->part ? formula->part->doubted_since : NEVER;

	for (unsigned i = 0; i < formula->operands->len; i++)
		since = nanos_earlier(since, formula_doubted_since(formula_operand(formula, i)));
	return since;
}
