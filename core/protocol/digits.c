#include "core/protocol/digits.h"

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
	*step = digits_step_to_count(digits, padded.count) | (is_trimmed ? STEP_IS_TRIMMED : 0);
	return true;
}
