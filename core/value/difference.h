/*
 * How far the source's value is from a copy, with its sign. UNBOUNDED stands for a difference that
 * breaks every tolerance, as between a number and NaN.
 */
#pragma once

#include "core/value/tuple.h"

/* The value's amount, or UNBOUNDED if it cannot be measured. */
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

static inline fixed difference_between(fixed truth, fixed copy)
{
	if (truth == copy)
		return 0;
	return copy == UNBOUNDED ? UNBOUNDED : difference_add(truth, -copy);
}

/* The difference between two tuples is that of the part which differs most. */
static inline fixed difference_of(const struct value *truth, const struct value *copy)
{
	unsigned part =
		G_UNLIKELY(truth->kind == VALUE_TUPLE) ? tuple_furthest_part(truth, copy) : 0;

	return difference_between(difference_term(value_part(truth, part)),
	                          difference_term(value_part(copy, part)));
}

static inline bool difference_exceeds(fixed difference, fixed radius)
{
	return difference > radius || difference < -radius;
}
