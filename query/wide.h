/* Decimal arithmetic of any length, on GMP, for what does not fit in a word. No operand is NaN. */
#pragma once

#include "query/decimal.h"

enum { HALF_WORD_DIGITS = 18, WORD_DIGITS = 37 };

#define WORD_LIMIT (FIXED_ONE * FIXED_ONE * 10)

struct wide *wide_copy(const struct wide *wide);

/* Sets the coefficient from digits. */
void wide_read(struct decimal *number, const char *digits);
/*
 * Writes a rounded number's coefficient, with no sign, at the end of the buffer. Returns its start.
 */
char *wide_write(const struct wide *wide, char buffer[static DECIMAL_DIGITS]);
/* Appends the coefficient and its sign, however long it is, and whether or not it is wide. */
void wide_append(const struct decimal *number, GString *out);
bool wide_is_negative(const struct wide *wide);

/* Adds `term` times a sign of 1 or -1. */
void wide_add(struct decimal *total, const struct decimal *term, int sign);
void wide_multiply(struct decimal *number, const struct decimal *factor);
void wide_divide(struct decimal *number, const struct decimal *divisor);
void wide_round(struct decimal *number);
/* `exponent` must be above the number's own. */
void wide_round_at(struct decimal *number, int exponent);
int wide_compare(const struct decimal *a, const struct decimal *b);
