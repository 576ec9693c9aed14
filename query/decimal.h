/* Decimal arithmetic. NaN in gives NaN out. */
#pragma once

#include "core/value/value.h"

enum {
	DECIMAL_DIGITS = 50,
	QUOTIENT_DIGITS = 18,
	DECIMAL_MAX_MAGNITUDE = 308,
	FIXED_EXPONENT = -18
};

/* A coefficient x 10^exponent. All zeros is 0. */
struct decimal {
	fixed word;        /* the coefficient, if it is below WORD_LIMIT in size */
	struct wide *wide; /* the coefficient otherwise, or NULL */
	int exponent;
	bool is_nan;
};

void wide_free(struct wide *wide);

/* Frees what the number holds, and leaves it 0. */
static inline void decimal_clear(struct decimal *number)
{
	if (number->wide)
		wide_free(number->wide);
	*number = (struct decimal){0};
}

typedef struct decimal decimal_type;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(decimal_type, decimal_clear)

void decimal_set(struct decimal *number, const struct decimal *other);
void decimal_set_integer(struct decimal *number, long integer);

/* Gives a rounded number. The absent value is read as NaN. */
void decimal_read(struct decimal *number, const struct value *value);
/* The same, from text. Text that is not a number is read as NaN. */
void decimal_parse(struct decimal *number, struct span text);
/* The number must have been through decimal_round(). Equal numbers get equal text. */
void decimal_write(const struct decimal *number, struct value *value);
/* Appends every digit, rounded or not, and a space. */
void decimal_save(const struct decimal *number, GString *out);
/* Reads what decimal_save() wrote, and moves past it. Returns false for any other text. */
bool decimal_load(struct decimal *number, const char **text);
/* The same, for an integer and a space. */
bool integer_load(int64_t *integer, const char **text);
double decimal_to_double(const struct decimal *number);

/* These are exact, however many digits it takes. */
void decimal_add(struct decimal *total, const struct decimal *term);
void decimal_subtract(struct decimal *total, const struct decimal *term);
void decimal_multiply(struct decimal *number, const struct decimal *factor);
void decimal_negate(struct decimal *number);
void decimal_make_positive(struct decimal *number);

/* Keeps QUOTIENT_DIGITS places, or as many digits if that is finer. Division by 0 gives NaN. */
void decimal_divide(struct decimal *number, const struct decimal *divisor);

/* Rounds half to even at DECIMAL_DIGITS. Too large a number becomes NaN, too small a one 0. */
void decimal_round(struct decimal *number);

/* Rounds half away from 0, to a multiple of 10^exponent. */
void decimal_round_at(struct decimal *number, int exponent);

/* Rewrites the same number so that decimal_is_fixed(), if a multiplication can. */
void decimal_make_fixed(struct decimal *number);

int decimal_compare_unaligned(const struct decimal *a, const struct decimal *b);
bool decimal_is_negative(const struct decimal *number);

static inline bool decimal_is_zero(const struct decimal *number)
{
	return !number->is_nan && !number->wide && number->word == 0;
}

/* Whether the number's word is the `amount` that a struct value would have. */
static inline bool decimal_is_fixed(const struct decimal *number)
{
	return !number->is_nan && !number->wide && number->exponent == FIXED_EXPONENT;
}

/* -1, 0 or 1. NaN equals NaN, and comes before every number. */
static inline int decimal_compare(const struct decimal *a, const struct decimal *b)
{
	if (a->exponent != b->exponent || a->wide || b->wide || a->is_nan || b->is_nan)
		return decimal_compare_unaligned(a, b);
	return (a->word > b->word) - (a->word < b->word);
}
