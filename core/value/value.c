#include "core/value/value.h"

#include <math.h>
#include <string.h>

enum { WHOLE_DIGITS = 20, FRACTION_DIGITS = 18, LARGEST_EXPONENT = 100000 };

const struct value value_nan = {.kind = VALUE_NAN, .length = 3, .text = "NaN"};

static const uint64_t powers_of_ten[FRACTION_DIGITS + 1] = {1,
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
                                                            1000000000000000000};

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

/* Nearly every price is a few digits and a point, which need no 128-bit loop. */
static bool read_short(const char *at, const char *end, fixed *amount)
{
	bool negative = skip_sign(&at, end);
	const char *start = at;
	const char *point = NULL;
	uint64_t digits = 0;

	if (end - start > FRACTION_DIGITS + 1)
		return false;
	for (; at < end; at++) {
		if (is_digit(*at))
			digits = digits * 10 + (uint64_t)(*at - '0');
		else if (*at == '.' && !point)
			point = at;
		else
			return false;
	}
	fixed size = (fixed)digits * powers_of_ten[FRACTION_DIGITS - (point ? end - point - 1 : 0)];

	*amount = negative ? -size : size;
	return end - start > (point ? 1 : 0);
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
	int places = number->count > 0 ? number->magnitude + FRACTION_DIGITS : 0;
	fixed size = 0;

	if (places > WHOLE_DIGITS + FRACTION_DIGITS) {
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

static bool parse_long(struct value *value, GError **error)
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
	memcpy(value->text, text, length);
	value->text[length] = '\0';
	value->length = (uint8_t)length;
	value->kind = VALUE_EXACT;
	return read_short(text, text + length, &value->amount) || parse_long(value, error);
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
