#include "core/value/value.h"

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

/* Returns the end of the digits, which are appended to *count. Too many make it wrap. */
static const char *read_digits(const char *at, const char *end, uint64_t *count)
{
	for (; at < end && is_digit(*at); at++)
		*count = *count * 10 + (uint64_t)(*at - '0');
	return at;
}

/* Nearly every value is plain, and so needs no 128-bit loop. */
static bool read_plain(struct value *value, const char *text, const char *end)
{
	bool is_negative = text < end && *text == '-';
	const char *start = text + is_negative;
	uint64_t count = 0;
	const char *point = read_digits(start, end, &count);
	ptrdiff_t whole = point - start, places = 0;

	if (point < end) {
		places = end - point - 1;
		if (*point != '.' || places == 0 || read_digits(point + 1, end, &count) < end)
			return false;
	}
	if (whole == 0 || whole + places > PLAIN_MOST_PLACES + 1 || (whole > 1 && *start == '0') ||
	    (is_negative && count == 0))
		return false;
	value->count = is_negative ? -(int64_t)count : (int64_t)count;
	value->places = (uint8_t)places;
	value->amount = plain_amount(value->count, value->places);
	value->kind = VALUE_EXACT;
	return true;
}

void value_from_plain(struct value *value, int64_t count, unsigned places)
{
	uint64_t rest = (uint64_t)ABS(count);
	unsigned digits = places + 1;

	while (rest >= (uint64_t)value_powers_of_ten[digits])
		digits++;
	value->amount = plain_amount(count, places);
	value->count = count;
	value->places = (uint8_t)places;
	value->is_plain = true;
	value->kind = VALUE_EXACT;
	value->length = (uint8_t)((count < 0) + digits + (places > 0));
	value->text[0] = '-';
	char *out = value->text + value->length;

	*out = '\0';
	for (unsigned place = 1; place <= digits; place++, rest /= 10) {
		*--out = (char)('0' + rest % 10);
		if (place == places)
			*--out = '.';
	}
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
	const char *end = at + value_text(value).length;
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

G_GNUC_NO_INLINE static bool parse_long(struct value *value, GError **error)
{
	const char *end = value->text + value->length;
	struct scientific number;

	if (spells_nan(value->text, end)) {
		*value = value_nan;
		return true;
	}
	if (!read_scientific(value, &number))
		return error_set(error, "%s is not a decimal number, like 101.10, -3 or 1.5e-7",
		                 quote_bytes(value->text, value->length).text);
	measure(value, &number);
	bool is_extreme = value->kind == VALUE_HUGE || (!value->amount && number.count > 0);

	if (is_extreme && (isinf(value_to_double(value)) || value_to_double(value) == 0))
		return error_set(error, "\"%s\" is outside the range of a double", value->text);
	return true;
}

bool value_parse(struct value *value, const char *text, size_t length, GError **error)
{
	if (length > VALUE_MAX_LENGTH)
		return error_set(error, "%s is longer than the %d characters that a value may have",
		                 quote_bytes(text, length).text, VALUE_MAX_LENGTH);
	*short_span_put(value->text, (struct span){text, length}) = '\0';
	value->length = (uint8_t)length;
	value->is_plain = read_plain(value, text, text + length);
	return value->is_plain || parse_long(value, error);
}

void value_note_if_plain(struct value *value)
{
	value->is_plain = read_plain(value, value->text, value->text + value->length);
}

bool value_same_digits(const struct value *a, const struct value *b)
{
	struct scientific first;
	struct scientific second;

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

char *value_write_json(const struct value *value, char out[static VALUE_MAX_JSON_LENGTH])
{
	const char *at = value->text;
	const char *end = at + value_text(value).length;

	if (!value_is_number(value))
		return mempcpy(out, "null", strlen("null"));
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
