/* Decimal values, kept digit for digit and compared exactly. */
#pragma once

#include "common/error.h"

#include <float.h>
#include <stdint.h>

/* A count of 10^-18, which holds 20 digits before the point. Aligned to 8 so as to pack well. */
__extension__ typedef __int128 fixed __attribute__((aligned(8)));

#define FIXED_ONE ((fixed)1000000000000000000)
#define FIXED_MAX ((((fixed)1 << 126) - 1) * 2 + 1)

enum { FIXED_PLACES = 18, VALUE_MAX_LENGTH = 64, VALUE_MAX_JSON_LENGTH = VALUE_MAX_LENGTH + 1 };
enum { TUPLE_MAX_PARTS = 8, TUPLE_MAX_LENGTH = TUPLE_MAX_PARTS * (VALUE_MAX_JSON_LENGTH + 1) + 1 };

enum value_kind {
	VALUE_ABSENT,  /* never published, or deleted */
	VALUE_NAN,     /* no value can be vouched for */
	VALUE_TUPLE,   /* several numbers of one instant; see core/value/tuple.h */
	VALUE_HUGE,    /* 10^20 or more in size, which `amount` cannot hold */
	VALUE_ROUNDED, /* has digits past the 18th place, which `amount` leaves out */
	VALUE_EXACT,
};

/*
 * A *plain* value is written in the usual way, unlike "+1", "01", ".5", "1.", "-0" or "1e3", and is
 * not too long. So two numbers give its very text: "-1.50" is the count -150, with 2 places.
 */
#define PLAIN_COUNT_LIMIT INT64_C(1000000000000000000)
enum { PLAIN_MOST_PLACES = 17 };

/* All zeros is the absent value. */
struct value {
	fixed amount; /* of a tuple: the size of its smallest part */
	union {
		int64_t count; /* if it is plain */
		struct tuple *tuple;
	};
	uint8_t places;
	bool is_plain;
	uint8_t kind;
	uint8_t length;
	char text[VALUE_MAX_LENGTH + 1];
};

/* A tuple never changes. Its text, which is JSON, follows its parts in memory. */
struct tuple {
	uint32_t references;
	uint16_t count;
	uint16_t length; /* of the text */
	struct value parts[];
};

extern const struct value value_nan;

#define VALUE_OF_DIGIT(digit)                                                \
	{                                                                    \
		FIXED_ONE *(digit), {digit}, 0, true, VALUE_EXACT, 1, #digit \
	}

/* The value as it was written, ending in a NUL. Only a tuple's is longer than VALUE_MAX_LENGTH. */
static inline struct span value_text(const struct value *value)
{
	if (G_UNLIKELY(value->kind == VALUE_TUPLE))
		return (struct span){(const char *)(value->tuple->parts + value->tuple->count),
		                     value->tuple->length};
	return (struct span){value->text, MIN(value->length, VALUE_MAX_LENGTH)};
}

/* Reads a decimal. Any spelling of "nan" or "inf" gives NaN. */
bool value_parse(struct value *value, const char *text, size_t length, GError **error);

/* The count and the places must be within the limits of a plain value. */
void value_from_plain(struct value *value, int64_t count, unsigned places);

/* Sets `is_plain`, for code that has written a value's text and amount without value_parse(). */
void value_note_if_plain(struct value *value);

extern const int64_t value_powers_of_ten[FIXED_PLACES + 1];

static inline fixed plain_amount(int64_t count, unsigned places)
{
	return (fixed)count * value_powers_of_ten[FIXED_PLACES - places];
}

/* Compares two numbers by their text, or two tuples by their parts, which is slow. */
bool value_same_digits(const struct value *a, const struct value *b);

/* Whether the values are the same number, however written. NaN is the same as NaN. */
static inline bool value_same(const struct value *a, const struct value *b)
{
	if (a->amount != b->amount || a->kind != b->kind)
		return false;
	return a->kind < VALUE_TUPLE || a->kind == VALUE_EXACT || value_same_digits(a, b);
}

/* The nearest double, or NAN. */
double value_to_double(const struct value *value);

/* At least as many bytes as value_write_json() writes. */
static inline size_t value_json_size(const struct value *value)
{
	return value->kind == VALUE_TUPLE ? TUPLE_MAX_LENGTH : VALUE_MAX_JSON_LENGTH;
}

/* Writes the digits as JSON allows them (".5" as 0.5, NaN as null), and returns their end. */
char *value_write_json(const struct value *value, char *out);

static inline bool value_is_number(const struct value *value)
{
	return value->kind >= VALUE_HUGE;
}

/* Whether the value is a number, or a tuple of them. */
static inline bool value_has_numbers(const struct value *value)
{
	return value->kind >= VALUE_TUPLE;
}

/* Whether `amount` tells how far it lies from another value. */
static inline bool value_is_measurable(const struct value *value)
{
	return value->kind >= VALUE_ROUNDED;
}

/* Whether `amount` is a size that a percentage can be taken of. */
static inline bool value_kind_has_size(enum value_kind kind)
{
	return kind >= VALUE_ROUNDED || kind == VALUE_TUPLE;
}

static inline double fixed_to_double(fixed amount)
{
	return (double)amount / (double)FIXED_ONE;
}

/* The same as fixed_to_double() of the amount, but quicker for a plain value. */
static inline double value_amount_to_double(const struct value *value)
{
	if (!value->is_plain || ABS(value->count) >> DBL_MANT_DIG)
		return fixed_to_double(value->amount);
	return (double)value->count * (double)value_powers_of_ten[FIXED_PLACES - value->places] /
	       (double)FIXED_ONE;
}
