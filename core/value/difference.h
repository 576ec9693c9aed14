/*
 * How far the source's value is from a copy, with its sign. UNBOUNDED stands for a difference that
 * breaks every tolerance, as between a number and NaN.
 */
#pragma once

#include "core/value/tuple.h"

/* What differences are taken of: the value's amount, or UNBOUNDED if it cannot be measured. */
static inline fixed difference_term(const struct value *value)
{
	return value_is_measurable(value) ? value->amount : UNBOUNDED;
}

static inline fixed difference_add(fixed a, fixed b)
{
	fixed sum;

	if (a == UNBOUNDED || b == UNBOUNDED || __builtin_add_overflow(a, b, &sum))
		return UNBOUNDED;
	return sum > -FIXED_MAX ? sum : UNBOUNDED;
}

static inline fixed difference_between(fixed truth, fixed held)
{
	if (truth == held)
		return 0;
	return held == UNBOUNDED ? UNBOUNDED : difference_add(truth, -held);
}

/* Between tuples, it is that of the part which differs most. */
static inline fixed difference_of(const struct value *truth, const struct value *held)
{
	unsigned part =
		G_UNLIKELY(truth->kind == VALUE_TUPLE) ? tuple_furthest_part(truth, held) : 0;

	return difference_between(difference_term(value_part(truth, part)),
	                          difference_term(value_part(held, part)));
}

static inline bool difference_exceeds(fixed difference, fixed radius)
{
	return difference > radius || difference < -radius;
}
