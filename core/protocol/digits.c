#include "core/protocol/digits.h"

static void digits_restart(struct digits *digits, const struct value *value)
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

void digits_read(struct digits *digits, bool is_spelt, struct wire_reader *in, struct value *value)
{
	if (!is_spelt) {
		uint64_t step = wire_read_number(in);

		in->is_malformed |= !in->is_short && !digits_take_step(digits, step, value);
		return;
	}
	struct span text = wire_read_bytes(in, VALUE_MAX_LENGTH);

	*value = (struct value){0};
	if (text.length > 0 && !value_parse(value, text.bytes, text.length, NULL))
		in->is_malformed = true;
	else
		digits_restart(digits, value);
}
