/* Multiplies decimal numbers exactly, for --scale. */
#include "formats/number.h"

#include <gmp.h>
#include <stdlib.h>

/* With more zeros than this, a number gets an exponent. */
enum { MOST_PADDING = 20 };

/* The value is `digits` times ten to the power that is returned. */
static long split_decimal(const struct value *value, mpz_t digits)
{
	char text[VALUE_MAX_LENGTH + 1];
	char *out = text;
	const char *point = strchr(value->text, '.');
	const char *end = value->text + MIN(strcspn(value->text, "eE"), sizeof(text) - 1);

	for (const char *at = value->text; at < end; at++)
		if (*at != '.' && *at != '+')
			*out++ = *at;
	*out = '\0';
	mpz_init_set_str(digits, text, 10);
	if (!mpz_sgn(digits))
		return 0;
	return (*end ? strtol(end + 1, NULL, 10) : 0) - (point ? end - point - 1 : 0);
}

static void place_point(GString *digits, long exponent)
{
	while (digits->len > 1 && digits->str[digits->len - 1] == '0') {
		g_string_truncate(digits, digits->len - 1);
		exponent++;
	}
	if (labs(exponent) > MOST_PADDING) {
		g_string_append_printf(digits, "e%ld", exponent);
		return;
	}
	for (; exponent > 0; exponent--)
		g_string_append_c(digits, '0');
	while ((long)digits->len <= -exponent)
		g_string_prepend_c(digits, '0');
	if (exponent < 0)
		g_string_insert_c(digits, (gssize)digits->len + exponent, '.');
}

bool number_scale(struct value *value, const struct value *factor, GError **error)
{
	mpz_t product;
	mpz_t multiplier;

	if (!value_is_number(value))
		return true;
	long exponent = split_decimal(value, product) + split_decimal(factor, multiplier);

	mpz_mul(product, product, multiplier);
	g_autofree char *digits = mpz_get_str(NULL, 10, product);
	bool is_negative = digits[0] == '-';
	g_autoptr(GString) text = g_string_new(digits + is_negative);

	place_point(text, mpz_sgn(product) ? exponent : 0);
	if (is_negative)
		g_string_prepend_c(text, '-');
	mpz_clears(product, multiplier, NULL);
	return value_parse(value, text->str, text->len, error);
}
