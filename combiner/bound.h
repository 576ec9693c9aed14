/* How far the true value of a formula can be from the one that was computed. */
#pragma once

#include "combiner/formula.h"

/* A reader takes any value from 1e20 up for exact, so only those well below may have a bound. */
#define LARGEST_MEASURABLE 9e19

/*
 * The bound that follows from one kind of the parts' radii. It is 0 only if the value is exactly
 * the source's, and INFINITY if a comparison could go either way or the value could be NaN.
 */
double formula_bound(struct formula *formula, enum radius_kind kind);

/*
 * When the earliest doubt began that left the formula with no bound, or NEVER. Call formula_bound()
 * first.
 */
nanos formula_doubted_since(const struct formula *formula);

/* A lower bound on the distance between the values of two formulas. */
double formula_gap(const struct formula *a, const struct formula *b);
