/* Decimals from and to the text of values. */
#include "query/decimal.h"
#include "query/wide.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void decimal_read(struct decimal *number, const struct value *value)
{
	const char *at = value->text + (value->text[0] == '-' || value->text[0] == '+');
	const char *end = value->text + MIN(value->length, VALUE_MAX_LENGTH);
	const char *point = NULL;
	char digits[VALUE_MAX_LENGTH + 1];
	uint64_t word = 0;
	int count = 0;

	decimal_clear(number);
	number->is_nan = !value_is_number(value);
	if (number->is_nan)
		return;
	for (; at < end && *at != 'e' && *at != 'E'; at++) {
		if (*at == '.') {
			point = at;
		} else {
			digits[count++] = *at;
			word = word * 10 + (uint64_t)(*at - '0');
		}
	}
	digits[count] = '\0';
	if (count <= HALF_WORD_DIGITS)
		number->word = word;
	else
		wide_read(number, digits);
	if (decimal_is_zero(number))
		return;
	if (value->text[0] == '-')
		decimal_negate(number);
	number->exponent +=
		(int)((*at ? strtol(at + 1, NULL, 10) : 0) - (point ? at - point - 1 : 0));
	if (*at || number->wide)
		decimal_round(number);
}

void decimal_parse(struct decimal *number, struct span text)
{
	struct value value;

	decimal_read(number,
	             value_parse(&value, text.bytes, text.length, NULL) ? &value : &value_nan);
}

/* Writes at least `count` digits that end at `end`, and returns their start. */
static char *write_backwards(char *end, uint64_t integer, int count)
{
	for (; count > 0 || integer > 0; count--, integer /= 10)
		*--end = (char)('0' + integer % 10);
	return end;
}

static_assert(sizeof(fixed) == 16 && DECIMAL_DIGITS >= 39, "any word's digits must fit");

/* Writes the coefficient's size at the end of the buffer, and returns its start. */
static char *write_coefficient(const struct decimal *number, char buffer[static DECIMAL_DIGITS])
{
	char *end = buffer + DECIMAL_DIGITS;
	fixed size = ABS(number->word);

	if (number->wide)
		return wide_write(number->wide, buffer);
	if (size >= FIXED_ONE) {
		end = write_backwards(end, (uint64_t)(size % FIXED_ONE), HALF_WORD_DIGITS);
		size /= FIXED_ONE;
	}
	return write_backwards(end, (uint64_t)size, 1);
}

/* Writes 0.DIGITS x 10^magnitude without an exponent, and returns the end. */
static char *write_plain(char *out, const char *digits, int count, int magnitude)
{
	for (int place = MIN(0, magnitude - 1); place < MAX(count, magnitude); place++) {
		if (place == magnitude)
			*out++ = '.';
		*out++ = (char)(place >= 0 && place < count ? digits[place] : '0');
	}
	return out;
}

enum { EXPONENT_SIZE = sizeof("e-2147483648") };

static_assert(sizeof("-.") - 1 + DECIMAL_DIGITS + EXPONENT_SIZE <= VALUE_MAX_LENGTH + 1,
              "the longest number must fit in a value");

/* Returns the end of the text, which has no NUL yet. */
static char *write_number(const struct decimal *number, char out[static VALUE_MAX_LENGTH + 1])
{
	char buffer[DECIMAL_DIGITS];
	const char *digits = write_coefficient(number, buffer);
	int count = (int)(buffer + DECIMAL_DIGITS - digits);
	int magnitude = count + number->exponent;

	if (decimal_is_negative(number))
		*out++ = '-';
	while (count > 1 && digits[count - 1] == '0')
		count--;
	if (magnitude <= DECIMAL_DIGITS && count - magnitude <= DECIMAL_DIGITS)
		return write_plain(out, digits, count, magnitude);
	out = write_plain(out, digits, count, 1);
	return out + snprintf(out, EXPONENT_SIZE, "e%d", magnitude - 1);
}

void decimal_write(const struct decimal *number, struct value *value)
{
	char text[VALUE_MAX_LENGTH + 1];
	struct decimal scaled = *number;

	decimal_make_fixed(&scaled);
	if (number->is_nan) {
		*value = value_nan;
	} else if (decimal_is_fixed(&scaled)) {
		value->amount = scaled.word;
		value->kind = VALUE_EXACT;
		value->length = (uint8_t)(write_number(number, value->text) - value->text);
		value->text[value->length] = '\0';
		value_note_if_plain(value);
	} else {
		value_parse(value, text, (size_t)(write_number(number, text) - text), NULL);
	}
}

#define SAVED_NAN "NaN "

/* No product of two rounded numbers comes near this. */
enum { MOST_SAVED_EXPONENT = 10 * DECIMAL_MAX_MAGNITUDE };

void decimal_save(const struct decimal *number, GString *out)
{
	if (number->is_nan) {
		g_string_append(out, SAVED_NAN);
		return;
	}
	wide_append(number, out);
	g_string_append_printf(out, "e%d ", number->exponent);
}

bool decimal_load(struct decimal *number, const char **text)
{
	size_t length = (**text == '-') + strspn(*text + (**text == '-'), "0123456789");
	char *end;

	decimal_clear(number);
	number->is_nan = !strncmp(*text, SAVED_NAN, strlen(SAVED_NAN));
	if (number->is_nan) {
		*text += strlen(SAVED_NAN);
		return true;
	}
	if (length == 0 || !g_ascii_isdigit((*text)[length - 1]) || (*text)[length] != 'e')
		return false;
	long exponent = strtol(*text + length + 1, &end, 10);

	if (*end != ' ' || exponent < -MOST_SAVED_EXPONENT || exponent > MOST_SAVED_EXPONENT)
		return false;
	g_autofree char *coefficient = g_strndup(*text, length);

	wide_read(number, coefficient);
	number->exponent += (int)exponent;
	*text = end + 1;
	return true;
}

bool integer_load(int64_t *integer, const char **text)
{
	char *end;

	*integer = g_ascii_strtoll(*text, &end, 10);
	if (end == *text || *end != ' ')
		return false;
	*text = end + 1;
	return true;
}

double decimal_to_double(const struct decimal *number)
{
	struct value value;
	int places = -number->exponent;

	if (!number->is_nan && !number->wide && places >= 0)
		return (double)number->word / (places <= FIXED_PLACES
		                                       ? (double)value_powers_of_ten[places]
		                                       : pow(10, places));
	decimal_write(number, &value);
	return value_to_double(&value);
}
