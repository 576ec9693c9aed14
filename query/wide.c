#include "query/wide.h"

#include <gmp.h>

struct wide {
	mpz_t coefficient;
};

struct wide *wide_copy(const struct wide *wide)
{
	struct wide *copy = g_new(struct wide, 1);

	mpz_init_set(copy->coefficient, wide->coefficient);
	return copy;
}

void wide_free(struct wide *wide)
{
	mpz_clear(wide->coefficient);
	g_free(wide);
}

static void append_zeros(mpz_t integer, int count)
{
	mpz_t power;

	mpz_init(power);
	mpz_ui_pow_ui(power, 10, (unsigned long)count);
	mpz_mul(integer, integer, power);
	mpz_clear(power);
}

/* Initialises `integer` to the number's coefficient at `exponent`, which is at most its own. */
static void unpack(mpz_t integer, const struct decimal *number, int exponent)
{
	fixed size = ABS(number->word);

	mpz_init(integer);
	if (number->wide)
		mpz_set(integer, number->wide->coefficient);
	else
		mpz_import(integer, 1, 1, sizeof(size), 0, 0, &size);
	if (number->word < 0)
		mpz_neg(integer, integer);
	append_zeros(integer, number->exponent - exponent);
}

/* Takes over `integer`. Without its trailing zeros, it may fit in a word again. */
static void pack(struct decimal *number, mpz_t integer, int exponent)
{
	mpz_t ten;

	decimal_clear(number);
	mpz_init_set_ui(ten, 10);
	if (mpz_sgn(integer) != 0)
		number->exponent = exponent + (int)mpz_remove(integer, integer, ten);
	if (mpz_cmpabs_d(integer, (double)WORD_LIMIT / 2) < 0) {
		mpz_export(&number->word, NULL, 1, sizeof(number->word), 0, 0, integer);
		number->word *= mpz_sgn(integer);
	} else {
		number->wide = g_new(struct wide, 1);
		mpz_init_set(number->wide->coefficient, integer);
	}
	mpz_clears(integer, ten, NULL);
}

void wide_read(struct decimal *number, const char *digits)
{
	mpz_t integer;

	mpz_init_set_str(integer, digits, 10);
	pack(number, integer, 0);
}

char *wide_write(const struct wide *wide, char buffer[static DECIMAL_DIGITS])
{
	g_autofree char *text = mpz_get_str(NULL, 10, wide->coefficient);
	struct span digits = span_of(text + wide_is_negative(wide));

	g_assert(digits.length <= DECIMAL_DIGITS);
	return memcpy(buffer + DECIMAL_DIGITS - digits.length, digits.bytes, digits.length);
}

void wide_append(const struct decimal *number, GString *out)
{
	mpz_t integer;

	unpack(integer, number, number->exponent);
	g_autofree char *digits = mpz_get_str(NULL, 10, integer);

	g_string_append(out, digits);
	mpz_clear(integer);
}

bool wide_is_negative(const struct wide *wide)
{
	return mpz_sgn(wide->coefficient) < 0;
}

void wide_add(struct decimal *total, const struct decimal *term, int sign)
{
	int exponent = MIN(total->exponent, term->exponent);
	mpz_t a;
	mpz_t b;

	unpack(a, total, exponent);
	unpack(b, term, exponent);
	(sign > 0 ? mpz_add : mpz_sub)(a, a, b);
	pack(total, a, exponent);
	mpz_clear(b);
}

void wide_multiply(struct decimal *number, const struct decimal *factor)
{
	mpz_t a;
	mpz_t b;

	unpack(a, number, number->exponent);
	unpack(b, factor, factor->exponent);
	mpz_mul(a, a, b);
	pack(number, a, number->exponent + factor->exponent);
	mpz_clear(b);
}

/* GMP's own count may be one too many. */
static int count_digits(const mpz_t integer)
{
	int count = (int)mpz_sizeinbase(integer, 10);
	mpz_t least;

	mpz_init_set_ui(least, 1);
	append_zeros(least, count - 1);
	count -= mpz_cmpabs(integer, least) < 0;
	mpz_clear(least);
	return count;
}

/* Rounds half to even, and returns how many digits it took off. */
static int keep_digits(mpz_t integer, int kept)
{
	int excess = count_digits(integer) - kept;
	mpz_t unit;
	mpz_t rest;

	if (excess <= 0)
		return 0;
	mpz_init_set_ui(unit, 1);
	mpz_init(rest);
	append_zeros(unit, excess);
	mpz_fdiv_qr(integer, rest, integer, unit);
	mpz_mul_2exp(rest, rest, 1);
	int past_half = mpz_cmp(rest, unit);

	if (past_half > 0 || (past_half == 0 && mpz_odd_p(integer)))
		mpz_add_ui(integer, integer, 1);
	mpz_clears(unit, rest, NULL);
	return excess;
}

void wide_divide(struct decimal *number, const struct decimal *divisor)
{
	mpz_t a;
	mpz_t b;

	unpack(b, divisor, divisor->exponent);
	int exponent = number->exponent - (DECIMAL_DIGITS + 1 + (int)mpz_sizeinbase(b, 10));

	unpack(a, number, exponent);
	mpz_fdiv_qr(a, b, a, b);
	/* Append a 1 if there is a remainder, so that only an exact half is rounded as a tie. */
	append_zeros(a, 1);
	mpz_add_ui(a, a, mpz_sgn(b) != 0);
	exponent -= divisor->exponent + 1;
	int wanted = count_digits(a) + exponent + QUOTIENT_DIGITS;

	exponent += keep_digits(a, CLAMP(wanted, QUOTIENT_DIGITS, DECIMAL_DIGITS));
	pack(number, a, exponent);
	mpz_clear(b);
}

void wide_round(struct decimal *number)
{
	mpz_t integer;

	unpack(integer, number, number->exponent);
	int exponent = number->exponent + keep_digits(integer, DECIMAL_DIGITS);
	int magnitude = count_digits(integer) + exponent;

	pack(number, integer, exponent);
	if (magnitude <= -DECIMAL_MAX_MAGNITUDE)
		decimal_clear(number);
	number->is_nan = magnitude > DECIMAL_MAX_MAGNITUDE;
}

void wide_round_at(struct decimal *number, int exponent)
{
	mpz_t integer;
	mpz_t half;

	unpack(integer, number, number->exponent);
	mpz_init_set_ui(half, 5);
	append_zeros(half, exponent - number->exponent - 1);
	(mpz_sgn(integer) < 0 ? mpz_sub : mpz_add)(integer, integer, half);
	mpz_tdiv_q(integer, integer, half);
	mpz_tdiv_q_2exp(integer, integer, 1);
	pack(number, integer, exponent);
	mpz_clear(half);
}

int wide_compare(const struct decimal *a, const struct decimal *b)
{
	mpz_t first;
	mpz_t second;

	unpack(first, a, MIN(a->exponent, b->exponent));
	unpack(second, b, MIN(a->exponent, b->exponent));
	int order = mpz_cmp(first, second);

	mpz_clears(first, second, NULL);
	return (order > 0) - (order < 0);
}
