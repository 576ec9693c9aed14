/* Cuts a written time into its numbers and words. */
#pragma once

#include "base/nanos.h"
#include "core/value/name.h"

enum { MOST_TOKENS = 20, TOKEN_ROOM = MOST_TOKENS + 3, MOST_DIGITS = 18 };

/* A run of digits or of letters. Three empty tokens end the list, so a parser can look ahead. */
struct token {
	struct span text;
	int64_t number;
	size_t digits; /* 0 for a word */
	char before;   /* the punctuation in front of it, else a space, else NUL */
};

/* Leaves out words that add nothing, like "Monday". Fails on a character that no time has. */
bool tokens_split(struct token tokens[static TOKEN_ROOM], struct span text);

/* Up to MOST_DIGITS. */
static inline int64_t power_of_ten(size_t exponent)
{
	static const int64_t powers[] = {1,      10,      100,      1000,      10000,
	                                 100000, 1000000, 10000000, 100000000, 1000000000};

	return exponent <= 9 ? powers[exponent] : powers[9] * powers[exponent - 9];
}

/* The digits after the point in a number of seconds. */
static inline nanos fraction_of(int64_t number, size_t digits)
{
	digits = MIN(digits, MOST_DIGITS);
	return digits <= 9 ? number * power_of_ten(9 - digits) : number / power_of_ten(digits - 9);
}
