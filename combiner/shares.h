/*
 * Shares out the radius that a formula may have among its parts, so that they send the fewest
 * updates. A random walk with step variance v sends v/r^2 updates at radius r, so the terms of a
 * sum get shares in proportion to the cube root of v (Olston, Jiang and Widom, SIGMOD 2003; Gupta
 * and Ramamritham, TKDE 2012).
 */
#pragma once

#include "combiner/split.h"

/* All zeros to start with, when every part is exact. */
struct shares {
	double updates_since_change;
	double updates_since_review;
};

/* Call before the part takes the value. */
void shares_note_update(struct shares *shares, struct part *part, const struct decimal *value);

/*
 * Sets the radii that are asked for, so that the formula's bound will be within `need`. It tightens
 * at once. It loosens only when that pays for its messages, and after all tightening is done. The
 * formula must be computed. Returns whether any radius has changed.
 */
bool shares_adjust(struct shares *shares, struct split *split, double need);

/* Writes the radius that each part would get if the need were shared out afresh now. */
void shares_preview(struct split *split, double need, fixed *radii);

/* How much the formula's value changes with an operand's. */
double operand_gain(const struct formula *formula, unsigned index);
