/* change(): the step from one observation to the next, which turns a running total into parts. */
#include "query/behaviours.h"

struct change {
	struct decimal latest; /* NaN until there has been a number */
	struct decimal step;   /* NaN while the history is lost */
};

static void compute(struct term *term, struct decimal *result)
{
	struct change *change = term->state;
	const struct decimal *value = &term_operand(term, 0)->value;

	if (term_is_observed(term) && !value->is_nan) {
		bool is_first = change->latest.is_nan && !change->step.is_nan;

		decimal_set(&change->step, value);
		decimal_subtract(&change->step, is_first ? value : &change->latest);
		decimal_set(&change->latest, value);
	}
	decimal_set(result, value->is_nan ? value : &change->step);
}

static bool start(struct term *term, G_GNUC_UNUSED const struct expression *expression,
                  GError **error)
{
	struct change *change = term->state = g_new0(struct change, 1);

	decimal_set(&change->latest, &term_operand(term, 0)->value);
	return term_listen_beneath(term, term_operand(term, 0), error);
}

static void stop(struct term *term)
{
	struct change *change = term->state;

	decimal_clear(&change->latest);
	decimal_clear(&change->step);
}

static bool save(const struct term *term, GString *out)
{
	const struct change *change = term->state;

	decimal_save(&change->latest, out);
	decimal_save(&change->step, out);
	return true;
}

static bool resume(struct term *term, const char *saved)
{
	struct change *change = term->state;

	return decimal_load(&change->latest, &saved) && decimal_load(&change->step, &saved);
}

static void lose(struct term *term)
{
	struct change *change = term->state;
	const struct term *operand = term_operand(term, 0);

	/*
	 * An item's restored value is the last one that was observed, so the next step can start
	 * from it. The value of a window is not.
	 */
	decimal_set(&change->latest, &operand->value);
	change->latest.is_nan |= operand->has_history;
	change->step.is_nan = true;
}

const struct behaviour change_behaviour = {
	.start = start,
	.stop = stop,
	.compute = compute,
	.save = save,
	.resume = resume,
	.lose = lose,
};
