/* Gives an item a formula's value and bound, and tells its followers. */
#pragma once

#include "combiner/formula.h"
#include "core/state/item.h"

/*
 * The value is rounded by at most a hundredth of the need. The formula must be computed. `time` is
 * the value's, or 0 for the present.
 */
void result_spread(struct item *result, struct formula *root, double need, nanos time);
