/*
 * A tolerance, or a difference between values, is mostly a few digits and many zeros. So it is sent
 * as the count of those zeros, and the digits in one number or two. A radius is one less than a
 * tolerance.
 */
#include "core/protocol/wire.h"

enum { HAS_HIGH_DIGITS = 0x80, IS_NEGATIVE = 0x40, ZEROS = 0x3f, IS_UNBOUNDED = 0x7f };

static uint8_t *write_decimal(uint8_t *out, fixed decimal)
{
	fixed digits = decimal < 0 ? -decimal : decimal;
	uint8_t head = decimal < 0 ? IS_NEGATIVE : 0;

	for (; digits > 0 && digits % 10 == 0; digits /= 10)
		head++;
	uint64_t high = (uint64_t)(digits >> 64);

	*out++ = high ? head | HAS_HIGH_DIGITS : head;
	out = wire_write_number(out, (uint64_t)digits);
	return high ? wire_write_number(out, high) : out;
}

static fixed read_decimal(struct wire_reader *in, uint8_t head)
{
	fixed digits = wire_read_number(in);
	uint64_t high = head & HAS_HIGH_DIGITS ? wire_read_number(in) : 0;
	bool overflows = high > INT64_MAX;

	digits |= (fixed)(high & INT64_MAX) << 64;
	for (int zeros = head & ZEROS; zeros > 0; zeros--)
		overflows |= __builtin_mul_overflow(digits, 10, &digits);
	if (!overflows)
		return head & IS_NEGATIVE ? -digits : digits;
	in->is_malformed |= !in->is_short;
	return 0;
}

static uint8_t *write_unbounded(uint8_t *out)
{
	*out = IS_UNBOUNDED;
	return out + 1;
}

uint8_t *wire_write_radius(uint8_t *out, fixed radius)
{
	return radius == UNBOUNDED ? write_unbounded(out) : write_decimal(out, radius + 1);
}

fixed wire_read_radius(struct wire_reader *in)
{
	uint8_t head = wire_read_byte(in);

	if (head == IS_UNBOUNDED)
		return UNBOUNDED;
	fixed tolerance = read_decimal(in, head);

	if (tolerance > 0)
		return tolerance - 1;
	in->is_malformed |= !in->is_short;
	return 0;
}

uint8_t *wire_write_difference(uint8_t *out, fixed difference)
{
	return difference == UNBOUNDED ? write_unbounded(out) : write_decimal(out, difference);
}

fixed wire_read_difference(struct wire_reader *in)
{
	uint8_t head = wire_read_byte(in);

	return head == IS_UNBOUNDED ? UNBOUNDED : read_decimal(in, head);
}
