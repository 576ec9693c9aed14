/*
 * A radius is one less than a tolerance, which is mostly a few digits and many zeros. So it is sent
 * as the count of those zeros, and the digits in one number or two.
 */
#include "core/protocol/wire.h"

enum { HAS_HIGH_DIGITS = 0x80, IS_UNBOUNDED = 0x7f };

uint8_t *wire_write_radius(uint8_t *out, fixed radius)
{
	uint8_t zeros = 0;

	if (radius == UNBOUNDED) {
		*out++ = IS_UNBOUNDED;
		return out;
	}
	fixed digits = radius + 1;

	for (; digits > 0 && digits % 10 == 0; digits /= 10)
		zeros++;
	uint64_t high = (uint64_t)(digits >> 64);

	*out++ = high ? zeros | HAS_HIGH_DIGITS : zeros;
	out = wire_write_number(out, (uint64_t)digits);
	return high ? wire_write_number(out, high) : out;
}

fixed wire_read_radius(struct wire_reader *in)
{
	uint8_t head = wire_read_byte(in);

	if (head == IS_UNBOUNDED)
		return UNBOUNDED;
	fixed tolerance = wire_read_number(in);
	uint64_t high = head & HAS_HIGH_DIGITS ? wire_read_number(in) : 0;
	bool overflows = high > INT64_MAX;

	tolerance |= (fixed)(high & INT64_MAX) << 64;
	for (int zeros = head & ~HAS_HIGH_DIGITS; zeros > 0; zeros--)
		overflows |= __builtin_mul_overflow(tolerance, 10, &tolerance);
	if (!overflows && tolerance > 0)
		return tolerance - 1;
	in->is_malformed |= !in->is_short;
	return 0;
}
