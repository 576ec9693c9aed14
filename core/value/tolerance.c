#include "core/value/tolerance.h"

#include <gmp.h>
#include <string.h>

G_STATIC_ASSERT(sizeof(fixed) % sizeof(mp_limb_t) == 0);

enum { LIMBS = sizeof(fixed) / sizeof(mp_limb_t) };

/* Below UNBOUNDED, and above every tolerance that is compared exactly. */
#define WIDEST (FIXED_ONE * FIXED_ONE * 100)

bool tolerance_parse(struct tolerance *tolerance, const char *text, size_t length, GError **error)
{
	bool is_percent = length > 0 && text[length - 1] == '%';
	struct value size;

	if (!value_parse(&size, text, length - is_percent, NULL) || !value_is_number(&size) ||
	    text[0] == '-')
		return error_set(error,
		                 "%s is not a tolerance; write a number that is not negative, like "
		                 "0.05 or 0.1%%",
		                 quote_bytes(text, length).text);
	*tolerance = (struct tolerance){MIN(size.amount, WIDEST), is_percent};
	return true;
}

bool tolerance_asks_for_repeats(const char *text, size_t length)
{
	size_t size = strlen(REPEATS_SUFFIX);

	return length >= size && !memcmp(text + length - size, REPEATS_SUFFIX, size);
}

bool tolerance_split(const char *text, size_t length, size_t *name_length,
                     struct tolerance *tolerance, GError **error)
{
	const char *at = memrchr(text, '@', length);

	*name_length = at ? (size_t)(at - text) : length;
	*tolerance = (struct tolerance){0};
	if (!at || tolerance_asks_for_repeats(text, length))
		return true;
	const char *start = at + 1;

	/* Spaces belong to a name, but mean nothing in an expression: "=A - B @ 0.1". */
	while (text[0] == '=' && start < text + length && *start == ' ')
		start++;
	if (tolerance_parse(tolerance, start, (size_t)(text + length - start), error))
		return true;
	g_prefix_error(error, "%s: ", quote_bytes(text, length).text);
	return false;
}

static void to_limbs(mp_limb_t *limbs, fixed amount)
{
	for (int i = 0; i < LIMBS; i++)
		limbs[i] = (mp_limb_t)(amount >> (i * GMP_LIMB_BITS));
}

G_GNUC_NO_INLINE static fixed share_of_any(fixed percent, const struct value *copy)
{
	mp_limb_t size[LIMBS];
	mp_limb_t share[LIMBS];
	mp_limb_t product[2 * LIMBS];
	fixed result = 0;

	if (!value_kind_has_size(copy->kind))
		return 0;
	to_limbs(size, ABS(copy->amount));
	to_limbs(share, percent);
	/* The product needs 256 bits, and its divisor of 10^20 more than one limb. */
	mpn_mul_n(product, size, share, LIMBS);
	mp_limb_t rest = mpn_divrem_1(product, 0, product, 2 * LIMBS, (mp_limb_t)FIXED_ONE);

	rest |= mpn_divrem_1(product, 0, product, 2 * LIMBS, 100);
	if (!mpn_zero_p(product + LIMBS, LIMBS) || product[LIMBS - 1] >> (GMP_LIMB_BITS - 1))
		return WIDEST;
	for (int i = 0; i < LIMBS; i++)
		result |= (fixed)product[i] << (i * GMP_LIMB_BITS);
	return MIN(result, WIDEST) + (rest != 0);
}

fixed tolerance_share(fixed percent, const struct value *copy)
{
	if (!copy->is_plain || percent > INT64_MAX || copy->places + 2 > FIXED_PLACES)
		return share_of_any(percent, copy);
	int64_t divisor = value_powers_of_ten[copy->places + 2];

	return ((fixed)ABS(copy->count) * (int64_t)percent + divisor - 1) / divisor;
}

bool tolerance_is_met(const struct tolerance *tolerance, const struct value *copy,
                      const struct value *source)
{
	return interval_contains(interval_tolerated(copy, tolerance_radius(tolerance, copy)),
	                         interval_possible(source, 0)) ||
	       value_same(copy, source);
}
