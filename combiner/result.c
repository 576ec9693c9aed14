#include "combiner/result.h"

#include "combiner/bound.h"
#include "core/spread.h"

#include <math.h>

#define LAST_DIGIT_SHARE 0.02

/*
 * Leaves out the decimals that the need makes meaningless. Returns how far the value may have
 * moved.
 */
static double write_rounded(const struct formula *formula, double need, struct value *value)
{
	double unit = fmin(need, formula->size) * LAST_DIGIT_SHARE;
	struct decimal rounded = {0};

	if (!(unit > 1e-15 && formula->size < LARGEST_MEASURABLE)) {
		decimal_write(&formula->value, value);
		return 0;
	}
	int exponent = MIN((int)floor(log10(unit)), 0);

	decimal_set(&rounded, &formula->value);
	decimal_round_at(&rounded, exponent);
	decimal_write(&rounded, value);
	bool has_moved = decimal_compare(&rounded, &formula->value) != 0;

	decimal_clear(&rounded);
	return has_moved ? pow(10, exponent) * 0.501 : 0;
}

/* Another node's copy may outlive the item, so a new item must not start again from 1. */
static uint64_t next_sequence(const struct item *result)
{
	if (result->reading.sequence != SEQUENCE_NONE)
		return result->reading.sequence + 1;
	return SEQUENCE_ABSENT + 1 + (uint64_t)(result->node->now / MICROSECOND);
}

/* With no bound the old value stays, as readers in doubt are given the node's latest. */
void result_spread(struct item *result, struct formula *root, double need, nanos time)
{
	double bound = formula_bound(root, RADIUS_VOUCHED);
	struct value value;

	if (isinf(bound)) {
		item_set_unbounded(result, MIN(formula_doubted_since(root), result->node->now));
		item_spread(result);
		return;
	}
	bound += write_rounded(root, need, &value);
	item_set_bound(result, (fixed)ceil(bound * (double)FIXED_ONE));
	if (value_same(&value, &result->reading.value)) {
		item_spread(result);
		return;
	}
	item_set_reading(result, &value, next_sequence(result),
	                 time ? time : result->node->since_1970);
	item_spread_update(result);
}
