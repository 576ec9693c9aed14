#include "core/protocol/digits.h"

#include "core/protocol/wire.h"

enum { IS_TRIMMED = 1 };

void digits_restart(struct digits *digits, const struct value *value)
{
	if (value->is_plain)
		*digits = (struct digits){value->count, value->places};
}

bool digits_step_to(struct digits *digits, const struct value *value, uint64_t *step)
{
	if (!value->is_plain)
		return false;
	struct digits padded = {value->count, value->places};
	bool is_trimmed =
		padded.places < digits->places && (padded.places == 0 || padded.count % 10);

	for (; is_trimmed && padded.places < digits->places &&
	       ABS(padded.count) < PLAIN_COUNT_LIMIT / 10;
	     padded.places++)
		padded.count *= 10;
	if (padded.places != digits->places) {
		digits_restart(digits, value);
		return false;
	}
	*step = wire_fold((uint64_t)(padded.count - digits->count)) << 1 | is_trimmed;
	*digits = padded;
	return true;
}

bool digits_take_step(struct digits *digits, uint64_t step, struct value *value)
{
	digits->count = (int64_t)((uint64_t)digits->count + wire_unfold(step >> 1));
	if (digits->count <= -PLAIN_COUNT_LIMIT || digits->count >= PLAIN_COUNT_LIMIT)
		return false;
	struct digits plain = *digits;

	for (; step & IS_TRIMMED && plain.places > 0 && plain.count % 10 == 0; plain.places--)
		plain.count /= 10;
	value_from_plain(value, plain.count, plain.places);
	return true;
}
