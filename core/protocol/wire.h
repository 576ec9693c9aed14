/* The elements of the link protocol. They are the same bytes on every machine. */
#pragma once

#include "base/span.h"
#include "core/value/interval.h"

enum { WIRE_NUMBER_SIZE = 10, WIRE_RADIUS_SIZE = 1 + 2 * WIRE_NUMBER_SIZE };

/* Reading past the end gives zeros, so a caller checks the two flags once, when it has read all. */
struct wire_reader {
	bool is_short;
	const uint8_t *at;
	const uint8_t *end;
	bool is_malformed; /* not beside is_short, as reading both at once stalls */
};

static inline struct wire_reader wire_reader_of(struct span bytes)
{
	const uint8_t *start = (const uint8_t *)bytes.bytes;

	return (struct wire_reader){.at = start, .end = start + bytes.length};
}

static inline uint8_t wire_read_byte(struct wire_reader *in)
{
	if (in->at < in->end)
		return *in->at++;
	in->is_short = true;
	return 0;
}

/* Seven bits to a byte, lowest first. The top bit says that more follow. */
static inline uint8_t *wire_write_number(uint8_t *out, uint64_t number)
{
	for (; number >= 0x80; number >>= 7)
		*out++ = (uint8_t)(number | 0x80);
	*out++ = (uint8_t)number;
	return out;
}

static inline uint64_t wire_read_number(struct wire_reader *in)
{
	uint64_t number = 0;

	if (in->at < in->end && *in->at < 0x80)
		return *in->at++;
	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint8_t byte = wire_read_byte(in);

		number |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return number;
	}
	in->is_malformed = true;
	return 0;
}

/* Small differences of either sign become small numbers. Differences wrap. */
static inline uint64_t wire_zigzag(uint64_t difference)
{
	return difference << 1 ^ -(difference >> 63);
}

static inline uint64_t wire_unzigzag(uint64_t number)
{
	return number >> 1 ^ -(number & 1);
}

static inline uint8_t *wire_write_bytes(uint8_t *out, struct span bytes)
{
	out = wire_write_number(out, bytes.length);
	return bytes.length > 0 ? mempcpy(out, bytes.bytes, bytes.length) : out;
}

/* The result points into the input. */
static inline struct span wire_read_bytes(struct wire_reader *in, size_t longest)
{
	uint64_t length = wire_read_number(in);

	in->is_malformed |= length > longest;
	in->is_short |= length > (size_t)(in->end - in->at);
	if (in->is_short || in->is_malformed) {
		in->at = in->end;
		return span_of("");
	}
	in->at += length;
	return (struct span){(const char *)in->at - length, length};
}

uint8_t *wire_write_radius(uint8_t *out, fixed radius);
fixed wire_read_radius(struct wire_reader *in);

/* A difference is as in core/value/difference.h, and takes no more room than a radius. */
uint8_t *wire_write_difference(uint8_t *out, fixed difference);
fixed wire_read_difference(struct wire_reader *in);
