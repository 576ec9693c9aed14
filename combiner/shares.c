#include "combiner/shares.h"

#include "combiner/bound.h"

#include <float.h>
#include <math.h>

/* The shares of the need that are given out. The rest is room for the values to move. */
#define USUAL_SHARE 0.96
#define SHARE_WHEN_OVERTAKEN 0.5
/*
 * An operand may have this share of its distance from a threshold, or from the extreme of a list.
 */
#define SHARE_OF_DISTANCE (1.0 / 3)
/* Of a sum's radius, this much is spread evenly, for the terms that have yet to be seen moving. */
#define EVEN_SHARE (1.0 / 16)
#define WIDEST_RADIUS 1e19

/* All three are counts of updates for each part. */
enum {
	REVIEW_INTERVAL = 4,
	MEMORY = 64,
	COST_OF_CHANGE = 6, /* twice the messages that a new radius takes */
};

void shares_note_update(struct shares *shares, struct part *part, const struct decimal *value)
{
	fixed bound = part->radii[RADIUS_VOUCHED];

	if (value->is_nan || part->value.is_nan || bound == UNBOUNDED)
		return;
	double size = fabs(decimal_to_double(value) - decimal_to_double(&part->value));
	double overshoot = fmax(size - fixed_to_double(bound), 0);

	if (size == 0 || size > WIDEST_RADIUS)
		return;
	part->all_squares += size * size;
	if (part->price == 0)
		return;
	part->all_updates++;
	part->movement.updates++;
	part->movement.squares += size * size;
	part->movement.overshoot += overshoot * overshoot;
	shares->updates_since_change++;
	shares->updates_since_review++;
}

/* The size of the part's own steps, below which a radius saves nothing. */
static double step_of(const struct part *part)
{
	return part->movement.updates ? sqrt(part->movement.overshoot / part->movement.updates) : 0;
}

/* How many updates the part would have sent lately, had it had this radius. */
static double updates_at(const struct part *part, fixed radius)
{
	double stride = fixed_to_double(radius) + step_of(part);

	return stride > 0 ? part->movement.squares / (stride * stride) : part->movement.updates;
}

double operand_gain(const struct formula *formula, unsigned index)
{
	const struct formula *a = formula_operand(formula, 0);
	const struct formula *b = formula_operand(formula, formula->operands->len - 1);

	if (formula_operation(formula) == OPERATION_MULTIPLY)
		return index == 0 ? b->size : a->size;
	if (formula_operation(formula) == OPERATION_DIVIDE)
		return index == 0 ? 1 / b->size : formula->size / b->size;
	return 1;
}

/* The operand's weight in the formula's units. It is 0 only for one that needs no radius. */
static double weight_within(const struct formula *formula, unsigned index)
{
	double weight = formula_operand(formula, index)->weight;
	double factor = operand_gain(formula, index);

	return weight > 0 ? fmax(weight * cbrt(factor * factor), DBL_MIN) : 0;
}

/* Parts that have yet to move are taken to move by the same tiny share of their values. */
static double squares_of(const struct formula *leaf)
{
	return fmax(leaf->part->movement.squares, pow(leaf->size * 1e-30, 2));
}

static void weigh(struct formula *formula)
{
	const struct part *part = formula->part;

	formula->weight = 0;
	if (part && !part->is_sampled && !part->is_count && part->price > 0)
		formula->weight = fmax(cbrt(part->price * squares_of(formula)), DBL_MIN);
	for (unsigned i = 0; i < formula->operands->len; i++) {
		weigh(formula_operand(formula, i));
		formula->weight += weight_within(formula, i);
	}
}

static void plan(struct formula *formula, double radius, double share);

static void plan_part(struct formula *leaf, double radius)
{
	fixed *planned = &leaf->part->radii[RADIUS_PLANNED];

	if (!(radius > step_of(leaf->part)) || radius < 1e-15 || leaf->weight == 0) {
		*planned = 0;
		return;
	}
	/* Three digits are enough, and read better. */
	int exponent = (int)floor(log10(fmin(radius, WIDEST_RADIUS))) - 2;
	fixed rounded = (fixed)(fmin(radius, WIDEST_RADIUS) / pow(10, exponent));

	for (; exponent > FIXED_EXPONENT; exponent--)
		rounded *= 10;
	*planned = MIN(*planned, rounded);
}

static unsigned count_moving(const struct formula *formula)
{
	unsigned moving = 0;

	for (unsigned i = 0; i < formula->operands->len; i++)
		moving += formula_operand(formula, i)->weight > 0;
	return moving;
}

/* An operand's portion of the formula's radius, in its own units. */
static double portion(const struct formula *formula, unsigned index, double radius, unsigned moving)
{
	const struct formula *operand = formula_operand(formula, index);

	if (operand->weight == 0)
		return 0;
	if (operand_gain(formula, index) == 0)
		return radius > 0 ? operand->size * EVEN_SHARE : 0;
	return radius / operand_gain(formula, index) *
	       ((1 - EVEN_SHARE) * weight_within(formula, index) / formula->weight +
	        EVEN_SHARE / moving);
}

static void plan_sum(struct formula *sum, double radius, double share)
{
	unsigned moving = count_moving(sum);

	for (unsigned i = 0; i < sum->operands->len; i++)
		plan(formula_operand(sum, i), portion(sum, i, radius, moving), share);
}

/* Each operand's error also magnifies the other's, so the portions of a sum are scaled down. */
static void plan_product(struct formula *formula, double radius, double share)
{
	struct formula *b = formula_operand(formula, 1);
	double for_a = portion(formula, 0, radius, count_moving(formula));
	double for_b = portion(formula, 1, radius, count_moving(formula));
	double scale = 2 / (1 + sqrt(1 + 4 * for_a * for_b / radius));

	if (formula_operation(formula) == OPERATION_DIVIDE) {
		for_b = fmin(for_b, b->size * SHARE_OF_DISTANCE);
		scale = 1 / (1 + for_b / b->size);
	}
	plan(formula_operand(formula, 0), for_a * scale, share);
	plan(b, for_b * scale, share);
}

/*
 * The radius of an operand of anything but a sum or a product. Here the operands' errors do not add
 * up.
 */
static double radius_of_operand(const struct formula *formula, const struct formula *operand,
                                double radius, double share)
{
	enum operation operation = formula_operation(formula);

	if (formula->evaluator)
		return !operand->is_reading ? 0 : operation_fuses(operation) ? radius : INFINITY;
	if (formula_compares(formula))
		return operand->size * SHARE_OF_DISTANCE * share;
	if (operation == OPERATION_MIN || operation == OPERATION_MAX)
		return radius + formula_gap(formula, operand) * SHARE_OF_DISTANCE * share;
	/* The operands of `and`, `or` and `not` are mostly 0 or 1, where a radius saves nothing. */
	return notations[operation].binding < BINDING_COMPARISON ? 0 : radius;
}

/* `share` is how much of a distance may be used, as `radius` is already that share of the need. */
static void plan(struct formula *formula, double radius, double share)
{
	enum operation operation = formula_operation(formula);
	bool is_sum = operation == OPERATION_ADD || operation == OPERATION_SUM ||
	              operation == OPERATION_COUNT;

	if (formula->part)
		plan_part(formula, radius);
	else if (is_sum && !formula->evaluator)
		plan_sum(formula, radius, share);
	else if (operation == OPERATION_MULTIPLY || operation == OPERATION_DIVIDE)
		plan_product(formula, radius, share);
	else
		for (unsigned i = 0; i < formula->operands->len; i++)
			plan(formula_operand(formula, i),
			     radius_of_operand(formula, formula_operand(formula, i), radius, share),
			     share);
}

static void set_planned(const struct split *split, fixed radius)
{
	for (unsigned i = 0; i < split->parts->len; i++)
		split_part(split, i)->radii[RADIUS_PLANNED] = radius;
}

static bool fits(struct split *split, enum radius_kind kind, double need)
{
	return formula_bound(split->root, kind) <= need;
}

static void plan_all(struct split *split, double need, double share)
{
	set_planned(split, UNBOUNDED);
	weigh(split->root);
	plan(split->root, need * share, share);
	if (share == 0 || !fits(split, RADIUS_PLANNED, need))
		set_planned(split, 0);
}

static bool awaits_tightening(const struct split *split)
{
	for (unsigned i = 0; i < split->parts->len; i++)
		if (split_part(split, i)->radii[RADIUS_VOUCHED] >
		    split_part(split, i)->radii[RADIUS_ASKED])
			return true;
	return false;
}

static bool has_plan(const struct split *split)
{
	for (unsigned i = 0; i < split->parts->len; i++)
		if (split_part(split, i)->radii[RADIUS_PLANNED] !=
		    split_part(split, i)->radii[RADIUS_ASKED])
			return true;
	return false;
}

static void drop_plan(const struct split *split)
{
	for (unsigned i = 0; i < split->parts->len; i++)
		split_part(split, i)->radii[RADIUS_PLANNED] =
			split_part(split, i)->radii[RADIUS_ASKED];
}

/* Asks for the planned radii that are tighter, or for all. Returns whether any has changed. */
static bool ask(const struct split *split, bool loosens)
{
	bool has_changed = false;

	for (unsigned i = 0; i < split->parts->len; i++) {
		fixed *radii = split_part(split, i)->radii;
		fixed asked = loosens ? radii[RADIUS_PLANNED]
		                      : MIN(radii[RADIUS_PLANNED], radii[RADIUS_ASKED]);

		has_changed |= asked != radii[RADIUS_ASKED];
		radii[RADIUS_ASKED] = asked;
	}
	return has_changed;
}

static double cost_at(const struct split *split, enum radius_kind kind)
{
	double cost = 0;

	for (unsigned i = 0; i < split->parts->len; i++) {
		const struct part *part = split_part(split, i);

		cost += part->price * updates_at(part, part->radii[kind]);
	}
	return cost;
}

/* A change is made once it would have paid for itself, so changes never outweigh updates. */
static bool plan_pays(const struct shares *shares, const struct split *split)
{
	double saving = 1 - cost_at(split, RADIUS_PLANNED) / cost_at(split, RADIUS_ASKED);
	double updates = fmin(shares->updates_since_change / split->parts->len, MEMORY);

	return saving * updates > COST_OF_CHANGE;
}

static void forget_old_movement(const struct split *split)
{
	double updates = 0;

	for (unsigned i = 0; i < split->parts->len; i++)
		updates += split_part(split, i)->movement.updates;
	double kept = fmin(MEMORY * split->parts->len / updates, 1);

	for (unsigned i = 0; i < split->parts->len; i++) {
		struct movement *movement = &split_part(split, i)->movement;

		*movement = (struct movement){movement->updates * kept, movement->squares * kept,
		                              movement->overshoot * kept};
	}
}

static void review(struct shares *shares, struct split *split, double need)
{
	shares->updates_since_review = 0;
	forget_old_movement(split);
	plan_all(split, need, USUAL_SHARE);
	if (plan_pays(shares, split))
		shares->updates_since_change = 0;
	else
		drop_plan(split);
}

/*
 * If the values move too far again before a tightening is granted, every part becomes exact, which
 * always meets the need.
 */
static bool tighten(struct shares *shares, struct split *split, double need)
{
	plan_all(split, need, awaits_tightening(split) ? 0 : SHARE_WHEN_OVERTAKEN);
	bool has_changed = ask(split, false);

	drop_plan(split);
	shares->updates_since_change = 0;
	return has_changed;
}

bool shares_adjust(struct shares *shares, struct split *split, double need)
{
	if (!fits(split, RADIUS_ASKED, need))
		return tighten(shares, split, need);
	if (awaits_tightening(split) || split->root->value.is_nan)
		return false;
	if (!has_plan(split) && shares->updates_since_review >= REVIEW_INTERVAL * split->parts->len)
		review(shares, split, need);
	if (!has_plan(split))
		return false;
	if (!fits(split, RADIUS_PLANNED, need))
		drop_plan(split);
	bool has_tightened = ask(split, false);

	return (!awaits_tightening(split) && ask(split, true)) || has_tightened;
}

void shares_preview(struct split *split, double need, fixed *radii)
{
	for (unsigned i = 0; i < split->parts->len; i++)
		radii[i] = split_part(split, i)->radii[RADIUS_PLANNED];
	plan_all(split, need, USUAL_SHARE);
	for (unsigned i = 0; i < split->parts->len; i++) {
		fixed kept = radii[i];

		radii[i] = split_part(split, i)->radii[RADIUS_PLANNED];
		split_part(split, i)->radii[RADIUS_PLANNED] = kept;
	}
}
