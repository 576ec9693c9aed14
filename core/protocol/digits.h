/*
 * A plain decimal as a step from the last one in its slot, such that it arrives digit for digit.
 * Publishers either write a fixed number of places or leave out the zeros at the end, so a step
 * says which of the two this value does.
 */
#pragma once

#include "core/protocol/wire.h"
#include "core/value/value.h"

enum { STEP_IS_TRIMMED = 1 };

/* The last value, as a count of its slot's smallest place. All zeros is the start. */
struct digits {
	int64_t count;
	unsigned places;
};

/* Whether the value is plain, and has as many places as the last. */
static inline bool digits_are_like(const struct digits *digits, const struct value *value)
{
	return value->is_plain && value->places == digits->places;
}

/* Moves on to a count of the same places, and returns the step. */
static inline uint64_t digits_step_to_count(struct digits *digits, int64_t count)
{
	uint64_t step = wire_zigzag((uint64_t)(count - digits->count)) << 1;

	digits->count = count;
	return step;
}

/* Moves on to any value. Returns false if no step leads there, so that it must be spelt out. */
bool digits_step_to(struct digits *digits, const struct value *value, uint64_t *step);

/* Reads a value that is spelt out, or else a step. */
void digits_read(struct digits *digits, bool is_spelt, struct wire_reader *in, struct value *value);

/* Applies a step at the receiver. If the result is too large, it changes nothing and fails. */
static inline bool digits_take_step(struct digits *digits, uint64_t step, struct value *value)
{
	struct digits plain = {(int64_t)((uint64_t)digits->count + wire_unzigzag(step >> 1)),
	                       digits->places};

	if (plain.count <= -PLAIN_COUNT_LIMIT || plain.count >= PLAIN_COUNT_LIMIT)
		return false;
	digits->count = plain.count;
	for (; step & STEP_IS_TRIMMED && plain.places > 0 && plain.count % 10 == 0; plain.places--)
		plain.count /= 10;
	value_from_plain(value, plain.count, plain.places);
	return true;
}
