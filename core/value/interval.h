/*
 * The rule that nearcast exists for. A node knows an interval that holds the source's value,
 * and whoever it serves is content within another. Send when the first leaves the second.
 *
 * Bounds and tolerances are both radii: the largest distance that is still allowed.
 */
#pragma once

#include "core/value/value.h"

/* The radius within which any value lies. */
#define UNBOUNDED FIXED_MAX

/* Both ends are included. */
struct interval {
	fixed low;
	fixed high;
};

#define INTERVAL_ALL ((struct interval){-FIXED_MAX, FIXED_MAX})
#define INTERVAL_EMPTY ((struct interval){FIXED_MAX, -FIXED_MAX})

/* A processor cannot predict which end a value will leave by, so one branch tests both. */
static inline bool interval_contains(struct interval outer, struct interval inner)
{
	return (outer.low <= inner.low) + (inner.high <= outer.high) == 2;
}

static inline struct interval interval_intersection(struct interval a, struct interval b)
{
	return (struct interval){MAX(a.low, b.low), MIN(a.high, b.high)};
}

/* Whether the amount is far from overflowing. Only its upper half is read, which is quick. */
static inline bool fixed_is_moderate(fixed amount)
{
	int64_t upper = (int64_t)(amount >> 64);

	return upper > INT64_MIN / 4 && upper < INT64_MAX / 4;
}

/*
 * The result stops just short of INTERVAL_ALL, which stands for a value that is unknown or cannot
 * be measured, and so must never be tolerated.
 */
static inline struct interval interval_around(fixed centre, fixed radius)
{
	const fixed edge = FIXED_MAX - 1;
	struct interval interval;

	if (fixed_is_moderate(centre) && fixed_is_moderate(radius))
		return (struct interval){centre - radius, centre + radius};
	if (__builtin_sub_overflow(centre, radius, &interval.low) || interval.low < -edge)
		interval.low = -edge;
	if (__builtin_add_overflow(centre, radius, &interval.high) || interval.high > edge)
		interval.high = edge;
	return interval;
}

/* Where the source's value may be, given that it is within `bound` of `value`. */
static inline struct interval interval_possible(const struct value *value, fixed bound)
{
	if (value->kind == VALUE_EXACT && bound == 0)
		return (struct interval){value->amount, value->amount};
	if (!value_is_measurable(value) || bound == UNBOUNDED)
		return INTERVAL_ALL;
	return interval_around(value->amount, bound + (value->kind == VALUE_ROUNDED));
}

/* Where the source's value may be without leaving a copy of `value` more than `radius` off. */
static inline struct interval interval_tolerated(const struct value *value, fixed radius)
{
	if (value->kind == VALUE_EXACT && radius == 0)
		return (struct interval){value->amount, value->amount};
	if (!value_is_measurable(value))
		return INTERVAL_EMPTY;
	return interval_around(value->amount, radius - (value->kind == VALUE_ROUNDED));
}
