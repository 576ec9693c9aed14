/* hysteresis(): an alert that turns on above one threshold, and off only below a lower one. */
#include "query/behaviours.h"

struct hysteresis {
	struct decimal latch; /* 1 or 0; NaN while the history is lost */
};

static bool start(struct term *term, G_GNUC_UNUSED const struct expression *expression,
                  GError **error)
{
	term->state = g_new0(struct hysteresis, 1);
	/* Listening to the items is how the term learns of a gap in their samples. */
	for (unsigned i = 0; i < HYSTERESIS_OPERANDS; i++)
		if (!term_listen_beneath(term, term_operand(term, i), error))
			return false;
	return true;
}

static void stop(struct term *term)
{
	decimal_clear(&((struct hysteresis *)term->state)->latch);
}

static void compute(struct term *term, struct decimal *result)
{
	struct decimal *latch = &((struct hysteresis *)term->state)->latch;
	const struct decimal *value = &term_operand(term, HYSTERESIS_VALUE)->value;
	const struct decimal *low = &term_operand(term, HYSTERESIS_LOW)->value;
	const struct decimal *high = &term_operand(term, HYSTERESIS_HIGH)->value;

	if (value->is_nan || low->is_nan || high->is_nan || decimal_compare(low, high) > 0) {
		result->is_nan = true;
		return;
	}
	if (decimal_compare(value, high) > 0)
		decimal_set_integer(latch, 1);
	else if (decimal_compare(value, low) < 0)
		decimal_set_integer(latch, 0);
	decimal_set(result, latch);
}

static bool save(const struct term *term, GString *out)
{
	decimal_save(&((const struct hysteresis *)term->state)->latch, out);
	return true;
}

static bool resume(struct term *term, const char *saved)
{
	return decimal_load(&((struct hysteresis *)term->state)->latch, &saved);
}

static void lose(struct term *term)
{
	((struct hysteresis *)term->state)->latch.is_nan = true;
}

const struct behaviour hysteresis_behaviour = {
	.start = start,
	.stop = stop,
	.compute = compute,
	.save = save,
	.resume = resume,
	.lose = lose,
};
