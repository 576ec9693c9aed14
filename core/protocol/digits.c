#include "core/protocol/digits.h"

#include "core/protocol/wire.h"

enum { MOST_DIGITS = 17, IS_TRIMMED = 1 };

#define COUNT_LIMIT INT64_C(100000000000000000)

/* Reads what write_plain() would write, and nothing else: not "+1", "01", ".5", "1." or "-0". */
static bool read_plain(const struct value *value, struct digits *plain)
{
	const char *start = value->text + (value->text[0] == '-');
	const char *end = value->text + value->length;
	const char *point = NULL;
	int64_t count = 0;

	if (start >= end || end - start > MOST_DIGITS || start[0] == '.' || end[-1] == '.' ||
	    (start[0] == '0' && start + 1 < end && start[1] != '.'))
		return false;
	for (const char *at = start; at < end; at++) {
		if (*at == '.')
			point = at;
		else if (*at >= '0' && *at <= '9')
			count = count * 10 + (*at - '0');
		else
			return false;
	}
	*plain = (struct digits){start > value->text ? -count : count,
	                         point ? (unsigned)(end - point - 1) : 0};
	return count > 0 || start == value->text;
}

/* Writes backwards from `end`, and returns the start. */
static char *write_plain(struct digits plain, char *end)
{
	uint64_t rest = (uint64_t)ABS(plain.count);

	for (unsigned place = 0; rest > 0 || place <= plain.places; place++, rest /= 10) {
		if (place == plain.places && place > 0)
			*--end = '.';
		*--end = (char)('0' + rest % 10);
	}
	if (plain.count < 0)
		*--end = '-';
	return end;
}

void digits_restart(struct digits *digits, const struct value *value)
{
	struct digits plain;

	if (read_plain(value, &plain))
		*digits = plain;
}

bool digits_step_to(struct digits *digits, const struct value *value, uint64_t *step)
{
	struct digits plain;

	if (!read_plain(value, &plain))
		return false;
	bool is_trimmed = plain.places < digits->places && (plain.places == 0 || plain.count % 10);
	struct digits padded = plain;

	for (; is_trimmed && padded.places < digits->places && ABS(padded.count) < COUNT_LIMIT / 10;
	     padded.places++)
		padded.count *= 10;
	if (padded.places != digits->places) {
		*digits = plain;
		return false;
	}
	*step = wire_fold((uint64_t)(padded.count - digits->count)) << 1 | is_trimmed;
	*digits = padded;
	return true;
}

bool digits_take_step(struct digits *digits, uint64_t step, struct value *value)
{
	char text[MOST_DIGITS + sizeof("-0.")];
	char *end = text + sizeof(text);

	digits->count = (int64_t)((uint64_t)digits->count + wire_unfold(step >> 1));
	if (digits->count <= -COUNT_LIMIT || digits->count >= COUNT_LIMIT ||
	    digits->places > MOST_DIGITS)
		return false;
	struct digits plain = *digits;

	for (; step & IS_TRIMMED && plain.places > 0 && plain.count % 10 == 0; plain.places--)
		plain.count /= 10;
	const char *start = write_plain(plain, end);

	return value_parse(value, start, (size_t)(end - start), NULL);
}
