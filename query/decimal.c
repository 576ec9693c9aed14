/* Prices and their sums fit in a word. Whatever does not is handed to wide.c. */
#include "query/decimal.h"

#include "query/wide.h"

#include <stdlib.h>

void decimal_set(struct decimal *number, const struct decimal *other)
{
	decimal_clear(number);
	*number = *other;
	if (other->wide)
		number->wide = wide_copy(other->wide);
}

void decimal_set_integer(struct decimal *number, long integer)
{
	decimal_clear(number);
	number->word = integer;
}

#define SIX_POWERS(of) (of), (of)*10, (of)*100, (of)*1000, (of)*10000, (of)*100000
#define EIGHTEEN_POWERS(of) SIX_POWERS(of), SIX_POWERS((of)*1000000), SIX_POWERS((of)*1000000000000)

static const fixed powers_of_ten[WORD_DIGITS + 1] = {
	EIGHTEEN_POWERS((fixed)1), EIGHTEEN_POWERS(FIXED_ONE), WORD_LIMIT / 10, WORD_LIMIT};

/* Gives the coefficient that the number has at an exponent, if that is whole and fits in a word. */
static inline bool scale(const struct decimal *number, int exponent, fixed *word)
{
	int zeros = number->exponent - exponent;

	if (number->wide || zeros < 0 || zeros > WORD_DIGITS ||
	    ABS(number->word) >= powers_of_ten[WORD_DIGITS - zeros])
		return false;
	*word = number->word * powers_of_ten[zeros];
	return true;
}

void decimal_make_fixed(struct decimal *number)
{
	if (scale(number, FIXED_EXPONENT, &number->word))
		number->exponent = FIXED_EXPONENT;
}

/* Gives both coefficients at the lower of the exponents, if they then fit in words. */
static inline bool align(const struct decimal *a, const struct decimal *b, fixed words[2])
{
	int exponent = MIN(a->exponent, b->exponent);

	return scale(a, exponent, &words[0]) && scale(b, exponent, &words[1]);
}

static void accumulate(struct decimal *total, const struct decimal *term, int sign)
{
	fixed words[2];

	total->is_nan |= term->is_nan;
	if (total->is_nan)
		return;
	if (align(total, term, words) && ABS(words[0]) + ABS(words[1]) < WORD_LIMIT) {
		total->word = words[0] + sign * words[1];
		total->exponent = MIN(total->exponent, term->exponent);
	} else {
		wide_add(total, term, sign);
	}
}

void decimal_add(struct decimal *total, const struct decimal *term)
{
	accumulate(total, term, 1);
}

void decimal_subtract(struct decimal *total, const struct decimal *term)
{
	accumulate(total, term, -1);
}

static bool is_half_word(const struct decimal *number)
{
	return !number->wide && ABS(number->word) < FIXED_ONE;
}

void decimal_multiply(struct decimal *number, const struct decimal *factor)
{
	number->is_nan |= factor->is_nan;
	if (number->is_nan)
		return;
	if (is_half_word(number) && is_half_word(factor)) {
		number->word *= factor->word;
		number->exponent += factor->exponent;
	} else {
		wide_multiply(number, factor);
	}
}

bool decimal_is_negative(const struct decimal *number)
{
	return number->wide ? wide_is_negative(number->wide) : number->word < 0;
}

void decimal_negate(struct decimal *number)
{
	if (number->wide)
		decimal_multiply(number, &(struct decimal){.word = -1});
	else
		number->word = -number->word;
}

void decimal_make_positive(struct decimal *number)
{
	if (decimal_is_negative(number))
		decimal_negate(number);
}

static bool divide_words(struct decimal *number, const struct decimal *divisor)
{
	fixed size = ABS(divisor->word);
	int exponent = -QUOTIENT_DIGITS;
	fixed dividend;

	if (!is_half_word(divisor) || !scale(number, exponent + divisor->exponent, &dividend))
		return false;
	for (dividend = ABS(dividend); dividend < size * (FIXED_ONE / 10); exponent--)
		dividend *= 10;
	fixed quotient = dividend / size;

	quotient += 2 * (dividend - quotient * size) + (quotient & 1) > size;
	number->word = (number->word < 0) == (divisor->word < 0) ? quotient : -quotient;
	number->exponent = exponent;
	return true;
}

void decimal_divide(struct decimal *number, const struct decimal *divisor)
{
	number->is_nan |= divisor->is_nan || decimal_is_zero(divisor);
	if (!number->is_nan && !decimal_is_zero(number) && !divide_words(number, divisor))
		wide_divide(number, divisor);
}

void decimal_round(struct decimal *number)
{
	if (decimal_is_zero(number))
		number->exponent = 0;
	if (!number->is_nan &&
	    (number->wide || abs(number->exponent) >= DECIMAL_MAX_MAGNITUDE - DECIMAL_DIGITS))
		wide_round(number);
}

void decimal_round_at(struct decimal *number, int exponent)
{
	int excess = exponent - number->exponent;

	if (number->is_nan || excess <= 0)
		return;
	if (number->wide || excess > WORD_DIGITS) {
		wide_round_at(number, exponent);
		return;
	}
	fixed half = powers_of_ten[excess] / 2;

	number->word = (number->word + (number->word < 0 ? -half : half)) / powers_of_ten[excess];
	number->exponent = number->word ? exponent : 0;
}

int decimal_compare_unaligned(const struct decimal *a, const struct decimal *b)
{
	fixed words[2];

	if (a->is_nan || b->is_nan)
		return b->is_nan - a->is_nan;
	return align(a, b, words) ? (words[0] > words[1]) - (words[0] < words[1])
	                          : wide_compare(a, b);
}
