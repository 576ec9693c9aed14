/*
 * A plain decimal as a step from the last one in its slot, such that it arrives digit for digit.
 * Publishers either write a fixed number of places or leave out the zeros at the end, so a step
 * says which of the two this value does.
 */
#pragma once

#include "core/value/value.h"

/* The last value, as a count of its slot's smallest place. All zeros is the start. */
struct digits {
	int64_t count;
	unsigned places;
};

/* Moves on to the value. Returns false if no step leads there, so that it must be spelt out. */
bool digits_step_to(struct digits *digits, const struct value *value, uint64_t *step);

/* The reader's side of each of those two outcomes. A step that leads too far returns false. */
bool digits_take_step(struct digits *digits, uint64_t step, struct value *value);
void digits_restart(struct digits *digits, const struct value *value);
