/*
 * A node often knows a part better than a formula needs to: it is the part's source, or another
 * reader has a tighter need. The formula can then ignore small moves, as a client does. That keeps
 * an update from costing time for each of many alerts that are far from their thresholds.
 */
#pragma once

#include "combiner/split.h"

/*
 * Widens the vouched radii of such parts, as far as the need has room for. The formula must be
 * computed. `scale` is kept between calls, and starts at 1.
 */
void slack_use(struct split *split, double need, double *scale);
