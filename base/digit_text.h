/* Writes whole numbers eight digits at a time. A shorter one still takes eight bytes of room. */
#pragma once

#include <endian.h>
#include <limits.h>
#include <stdint.h>
#include <string.h>

enum { WORD_DIGITS = sizeof(uint64_t), WORD_LIMIT = 100000000 };

/*
 * The digits of a number below WORD_LIMIT, one in each byte, with the first in the lowest. The word
 * is split into halves, then quarters, then bytes. One multiplication divides all of its parts.
 */
static inline uint64_t digit_word(uint64_t number)
{
	uint64_t halves = (uint32_t)number / 10000 | (uint64_t)((uint32_t)number % 10000) << 32;
	uint64_t hundreds = halves * 10486 >> 20 & 0x0000007f0000007f;
	uint64_t quarters = hundreds | (halves - hundreds * 100) << 16;
	uint64_t tens = quarters * 103 >> 10 & 0x000f000f000f000f;

	return tens | (quarters - tens * 10) << 8;
}

/* How many digits the word has without its leading zeros; at least 1. */
static inline unsigned digit_word_length(uint64_t word)
{
	const uint64_t last_digit = UINT64_C(1) << (WORD_DIGITS - 1) * CHAR_BIT;

	return WORD_DIGITS - (unsigned)__builtin_ctzll(word | last_digit) / CHAR_BIT;
}

/* Writes the last `count` digits of the word, at least one, and returns their end. */
static inline char *digit_word_put(char *out, uint64_t word, unsigned count)
{
	uint64_t text = htole64((word | 0x3030303030303030) >> (WORD_DIGITS - count) * CHAR_BIT);

	memcpy(out, &text, sizeof(text));
	return out + count;
}

/* Returns the end of the number. */
static inline char *digit_text_put(char *out, uint64_t number)
{
	uint64_t later[2];
	unsigned count = 0;

	for (; number >= WORD_LIMIT; number /= WORD_LIMIT)
		later[count++] = digit_word(number % WORD_LIMIT);
	uint64_t first = digit_word(number);

	out = digit_word_put(out, first, digit_word_length(first));
	while (count > 0)
		out = digit_word_put(out, later[--count], WORD_DIGITS);
	return out;
}
