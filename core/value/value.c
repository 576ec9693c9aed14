#include "core/value/value.h"

#include "base/digit_text.h"
#include "base/short_span.h"

#include <math.h>
#include <string.h>

enum { WHOLE_DIGITS = 20, LARGEST_EXPONENT = 100000 };

const struct value value_nan = {.kind = VALUE_NAN, .length = 3, .text = "NaN"};

const int64_t value_powers_of_ten[FIXED_PLACES + 1] = {
	1,
	10,
	100,
	1000,
	10000,
	100000,
	1000000,
	10000000,
	100000000,
	1000000000,
	10000000000,
	100000000000,
	1000000000000,
	10000000000000,
	100000000000000,
	1000000000000000,
	10000000000000000,
	100000000000000000,
	1000000000000000000,
};

/* The number 0.DIGITS x 10^magnitude, with no zero at either end of the digits. */
struct scientific {
	bool negative;
	int count;
	int magnitude;
	char digits[VALUE_MAX_LENGTH];
};

static bool is_digit(char character)
{
	return character >= '0' && character <= '9';
}

static bool skip_sign(const char **at, const char *end)
{
	return *at < end && (**at == '-' || **at == '+') && *(*at)++ == '-';
}

/* Nearly every value is plain, and so needs no 128-bit loop. */
G_ALWAYS_INLINE static inline bool read_plain(struct value *value, const char *text, size_t length)
{
	size_t start = length > 0 && text[0] == '-', point = length;
	uint64_t count = 0;

	for (size_t at = start; at < length; at++) {
		uint64_t digit = (uint64_t)(unsigned char)text[at] - '0';

		if (G_LIKELY(digit <= 9))
			count = count * 10 + digit;
		else if (text[at] == '.' && point == length && at + 1 < length)
			point = at;
		else
			return false;
	}
	size_t whole = point - start, places = length - point - (point < length);

	if (whole == 0 || whole + places > PLAIN_MOST_PLACES + 1 ||
	    (text[start] == '0' && (whole > 1 || (start > 0 && count == 0))))
		return false;
	value->count = start > 0 ? -(int64_t)count : (int64_t)count;
	value->places = (uint8_t)places;
	value->amount = plain_amount(value->count, value->places);
	value->kind = VALUE_EXACT;
	return true;
}

static inline void end_text(struct value *value, char *point, unsigned places)
{
	char *end = point + (places > 0) + places;

	value->length = (uint8_t)(end - value->text);
	*point = '.';
	*end = '\0';
}

G_GNUC_NO_INLINE static void write_long(struct value *value, char *out, uint64_t size)
{
	uint64_t unit = (uint64_t)value_powers_of_ten[value->places];
	char *point = digit_text_put(out, size / unit);

	/* Adding `unit` writes a 1 and then the leading zeros. The point overwrites that 1. */
	digit_text_put(point, unit + size % unit);
	end_text(value, point, value->places);
}

static void write_short(struct value *value, char *out, uint64_t size, unsigned places)
{
	uint64_t word = digit_word(size);
	unsigned digits = MAX(digit_word_length(word), places + 1);
	char *point = digit_word_put(out, word, digits) - places;

	digit_word_put(point, word, places + 1);
	end_text(value, point, places);
}

void value_from_plain(struct value *value, int64_t count, unsigned places)
{
	uint64_t size = (uint64_t)ABS(count);
	char *start = value->text + (count < 0);

	value->amount = plain_amount(count, places);
	value->count = count;
	value->places = (uint8_t)places;
	value->is_plain = true;
	value->kind = VALUE_EXACT;
	value->text[0] = '-';
	if (size < WORD_LIMIT && places < WORD_DIGITS)
		write_short(value, start, size, places);
	else
		write_long(value, start, size);
}

static bool read_exponent(const char *at, const char *end, int *magnitude)
{
	if (at == end)
		return true;
	if (g_ascii_tolower(*at++) != 'e')
		return false;
	bool negative = skip_sign(&at, end);
	const char *start = at;
	int exponent = 0;

	for (; at < end && is_digit(*at); at++)
		exponent = MIN(exponent * 10 + (*at - '0'), LARGEST_EXPONENT);
	*magnitude += negative ? -exponent : exponent;
	return at == end && at > start;
}

static bool read_scientific(const struct value *value, struct scientific *number)
{
	const char *at = value->text;
	const char *end = at + MIN(value->length, VALUE_MAX_LENGTH);
	bool past_point = false;
	bool has_digit = false;

	*number = (struct scientific){.negative = skip_sign(&at, end)};
	for (; at < end && (is_digit(*at) || (*at == '.' && !past_point)); at++) {
		if (*at == '.') {
			past_point = true;
			continue;
		}
		has_digit = true;
		if (*at != '0' || number->count > 0) {
			number->digits[number->count++] = *at;
			number->magnitude += !past_point;
		} else {
			number->magnitude -= past_point;
		}
	}
	while (number->count > 0 && number->digits[number->count - 1] == '0')
		number->count--;
	return has_digit && read_exponent(at, end, &number->magnitude);
}

static void measure(struct value *value, const struct scientific *number)
{
	int places = number->count > 0 ? number->magnitude + FIXED_PLACES : 0;
	fixed size = 0;

	if (places > WHOLE_DIGITS + FIXED_PLACES) {
		value->kind = VALUE_HUGE;
		size = FIXED_MAX;
	} else {
		value->kind = number->count > places ? VALUE_ROUNDED : VALUE_EXACT;
		for (int i = 0; i < places; i++)
			size = size * 10 + (i < number->count ? number->digits[i] - '0' : 0);
	}
	value->amount = number->negative ? -size : size;
}

static bool spells_nan(const char *at, const char *end)
{
	static const char *const spellings[] = {"nan", "inf", "infinity"};

	skip_sign(&at, end);
	for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
		if (strlen(spellings[i]) == (size_t)(end - at) &&
		    !g_ascii_strncasecmp(at, spellings[i], (size_t)(end - at)))
			return true;
	return false;
}

/* A line such as "X [1,2]" is split at its last comma, which leaves only the end of the tuple. */
static bool looks_like_tuple(struct span text)
{
	return text.length > 0 && (text.bytes[0] == '[' || text.bytes[text.length - 1] == ']');
}

static bool refuse_tuple(struct span text, GError **error)
{
	return error_set(error,
	                 "%s is not a decimal number, and a tuple cannot be published; publish its "
	                 "parts in one batch, and subscribe to =[A,B]",
	                 quote_span(text).text);
}

G_GNUC_NO_INLINE static bool parse_long(struct value *value, GError **error)
{
	const char *end = value->text + value->length;
	struct scientific number;

	if (spells_nan(value->text, end)) {
		*value = value_nan;
		return true;
	}
	if (looks_like_tuple(span_between(value->text, end)))
		return refuse_tuple(span_between(value->text, end), error);
	if (!read_scientific(value, &number))
		return error_set(error, "%s is not a decimal number, like 101.10, -3 or 1.5e-7",
		                 quote_bytes(value->text, value->length).text);
	measure(value, &number);
	bool is_extreme = value->kind == VALUE_HUGE || (!value->amount && number.count > 0);

	if (is_extreme && (isinf(value_to_double(value)) || value_to_double(value) == 0))
		return error_set(error, "\"%s\" is outside the range of a double", value->text);
	return true;
}

G_GNUC_NO_INLINE static bool refuse_length(const char *text, size_t length, GError **error)
{
	if (looks_like_tuple((struct span){text, length}))
		return refuse_tuple((struct span){text, length}, error);
	return error_set(error, "%s is longer than the %d characters that a value may have",
	                 quote_bytes(text, length).text, VALUE_MAX_LENGTH);
}

bool value_parse(struct value *value, const char *text, size_t length, GError **error)
{
	if (length > VALUE_MAX_LENGTH)
		return refuse_length(text, length, error);
	*short_span_put(value->text, (struct span){text, length}) = '\0';
	value->length = (uint8_t)length;
	value->is_plain = read_plain(value, text, length);
	return value->is_plain || parse_long(value, error);
}

void value_note_if_plain(struct value *value)
{
	value->is_plain = read_plain(value, value->text, value->length);
}

static bool same_parts(const struct tuple *a, const struct tuple *b)
{
	bool is_same = a->count == b->count;

	for (unsigned i = 0; is_same && i < a->count; i++)
		is_same = value_same(&a->parts[i], &b->parts[i]);
	return is_same;
}

bool value_same_digits(const struct value *a, const struct value *b)
{
	struct scientific first;
	struct scientific second;

	if (a->kind == VALUE_TUPLE)
		return same_parts(a->tuple, b->tuple);
	read_scientific(a, &first);
	read_scientific(b, &second);
	return first.negative == second.negative && first.magnitude == second.magnitude &&
	       first.count == second.count &&
	       !memcmp(first.digits, second.digits, (size_t)first.count);
}

double value_to_double(const struct value *value)
{
	return value_is_number(value) ? g_ascii_strtod(value->text, NULL) : NAN;
}

char *value_write_json(const struct value *value, char *out)
{
	const char *at = value_text(value).bytes;
	const char *end = at + value_text(value).length;

	if (!value_is_number(value))
		return value->kind == VALUE_TUPLE ? mempcpy(out, at, (size_t)(end - at))
		                                  : mempcpy(out, "null", strlen("null"));
	if (skip_sign(&at, end))
		*out++ = '-';
	while (at[0] == '0' && is_digit(at[1]))
		at++;
	if (*at == '.')
		*out++ = '0';
	for (; at < end; at++)
		if (*at != '.' || is_digit(at[1]))
			*out++ = *at;
	return out;
}
