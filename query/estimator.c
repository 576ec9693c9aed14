/*
 * A plain copy holds the last sample, noise and all, so the next swing breaks it again. A Kalman
 * filter's estimate sits in the middle of the noise (Jain, Chang and Wang, SIGMOD 2004). The right
 * gain is not known, so several filters run side by side, and the one that would have sent least
 * says where the estimate goes next.
 *
 * The filters only advise, in floating point. Every decision that the bound or the count of updates
 * depends on is made in exact decimals.
 */
#include "query/estimator.h"

#include <math.h>

/*
 * Each row is a Kalman filter in its steady state. The first acts as the plain copy, and wins a
 * tie.
 */
static const struct {
	float gain;
	float lead; /* how many radii it aims ahead, in the direction of the latest move */
} filters[ESTIMATOR_FILTERS] = {
	{1, 0},         {0.75F, 0},     {0.5F, 0},  {0.25F, 0},
	{1.0F / 16, 0}, {1.0F / 64, 0}, {1, 0.25F}, {1, 1},
};

/* At each update of the plain copy, the filters' past updates fade by this factor. */
#define MEMORY (1 - 1.0F / 256)
/* A filter keeps this far inside the band, as an estimate does once it is rounded. */
#define FURTHEST_AIM 0.97F
/*
 * Steps are cut to this many radii. A longer one tells the filters nothing more, and could
 * overflow.
 */
#define LONGEST_STEP 1e6

/* Each update of the plain copy pays for 1.05 of the estimate's. */
enum { UPDATE_COST = 20, PLAIN_UPDATE_CREDIT = 21, MOST_CREDIT = 50 * UPDATE_COST };

void estimator_init(struct estimator *estimator, const char *tolerance)
{
	*estimator = (struct estimator){.estimate.value.is_nan = true,
	                                .plain.value.is_nan = true,
	                                .latest.is_nan = true,
	                                .is_relative = g_str_has_suffix(tolerance, "%")};
	decimal_parse(&estimator->tolerance, (struct span){tolerance, strcspn(tolerance, "%")});
	if (estimator->is_relative)
		decimal_multiply(&estimator->tolerance, &(struct decimal){1, .exponent = -2});
}

static void band_clear(struct band *band)
{
	decimal_clear(&band->value);
	decimal_clear(&band->radius);
}

void estimator_clear(struct estimator *estimator)
{
	band_clear(&estimator->estimate);
	band_clear(&estimator->plain);
	decimal_clear(&estimator->latest);
	decimal_clear(&estimator->tolerance);
}

static void band_set(struct band *band, const struct estimator *estimator,
                     const struct decimal *value)
{
	decimal_set(&band->value, value);
	decimal_set(&band->radius, &estimator->tolerance);
	if (estimator->is_relative)
		decimal_multiply(&band->radius, value);
	decimal_make_positive(&band->radius);
}

static bool band_holds(const struct band *band, const struct decimal *sample)
{
	g_auto(decimal_type) distance = {0};

	if (sample->is_nan || band->value.is_nan)
		return sample->is_nan && band->value.is_nan;
	decimal_set(&distance, sample);
	decimal_subtract(&distance, &band->value);
	decimal_make_positive(&distance);
	return decimal_compare(&distance, &band->radius) < 0 || decimal_is_zero(&distance);
}

static double approximate(const struct decimal *number)
{
	g_auto(decimal_type) rounded = {0};

	decimal_set(&rounded, number);
	decimal_round(&rounded);
	return decimal_to_double(&rounded);
}

/* The step from the latest sample to this one, in radii. It is 0 if either is NaN. */
static float step_to(const struct estimator *estimator, const struct decimal *sample)
{
	g_auto(decimal_type) step = {0};

	decimal_set(&step, sample);
	decimal_subtract(&step, &estimator->latest);
	double radii = approximate(&step) / approximate(&estimator->plain.radius);

	return isnan(radii) ? 0 : (float)CLAMP(radii, -LONGEST_STEP, LONGEST_STEP);
}

static float aim_of(const struct estimator *estimator, unsigned filter, float step)
{
	float aim = estimator->trials[filter].level + copysignf(filters[filter].lead, step);

	return CLAMP(aim, -FURTHEST_AIM, FURTHEST_AIM);
}

static void try_filters(struct estimator *estimator, float step, float memory)
{
	for (unsigned i = 0; i < ESTIMATOR_FILTERS; i++) {
		struct filter_trial *trial = &estimator->trials[i];

		trial->level = (trial->level - step) * (1 - filters[i].gain);
		trial->copy -= step;
		trial->updates *= memory;
		/* Prices often move by the very radius, which a float may put just short of 1. */
		if (fabsf(trial->copy) > 0.9999F) {
			trial->copy = aim_of(estimator, i, step);
			trial->updates++;
		}
	}
}

static unsigned best_filter(const struct estimator *estimator)
{
	unsigned best = 0;

	for (unsigned i = 1; i < ESTIMATOR_FILTERS; i++)
		if (estimator->trials[i].updates < estimator->trials[best].updates)
			best = i;
	return best;
}

static bool is_multiple(const struct decimal *number, int exponent)
{
	g_auto(decimal_type) rounded = {0};

	decimal_set(&rounded, number);
	decimal_round_at(&rounded, exponent);
	return decimal_compare(&rounded, number) == 0;
}

/*
 * Puts the estimate about `aim` radii from the latest sample, with one digit past the radius's
 * first. That digit is not 0, as a band that is centred between two prices holds one more of them.
 * Returns false if no such number is near, as when it would have too many digits.
 */
static bool move_estimate(struct estimator *estimator, float aim)
{
	enum { TRIES = 4 };
	g_auto(decimal_type) place = {0};

	band_set(&estimator->estimate, estimator, &estimator->latest);
	double radius = approximate(&estimator->estimate.radius);

	/* A percentage is of the estimate's own size, which shrinks on the way to 0. */
	if (estimator->is_relative)
		radius /= 1 + approximate(&estimator->tolerance);
	if (!isnormal(radius))
		return false;
	int exponent = (int)floor(log10(radius)) - 1;
	long units = lround(aim * radius / pow(10, exponent));
	int inward = aim > 0 ? -1 : 1;

	for (int i = 0; i < TRIES; i++, units += inward) {
		decimal_set(&place, &estimator->latest);
		decimal_round_at(&place, exponent);
		decimal_add(&place, &(struct decimal){units, .exponent = exponent});
		decimal_round(&place);
		band_set(&estimator->estimate, estimator, &place);
		if (band_holds(&estimator->estimate, &estimator->latest) &&
		    !is_multiple(&place, exponent + 1))
			return true;
	}
	return false;
}

/*
 * An estimate that differs from the plain copy may need one update that the copy does not, after
 * which it can equal the copy again. So it differs only while it has the credit for that update. No
 * rule that keeps the 5% can start sooner than the 20th update, as one more in 19 is over 5%.
 */
static void update_estimate(struct estimator *estimator, float step)
{
	unsigned filter = best_filter(estimator);

	estimator->credit -= UPDATE_COST;
	if (estimator->credit < UPDATE_COST || estimator->latest.is_nan || filter == 0 ||
	    !move_estimate(estimator, aim_of(estimator, filter, step)))
		band_set(&estimator->estimate, estimator, &estimator->plain.value);
}

bool estimator_take(struct estimator *estimator, const struct decimal *sample)
{
	if (decimal_compare(sample, &estimator->latest) == 0)
		return false;
	float step = step_to(estimator, sample);
	bool moves_plain = !band_holds(&estimator->plain, sample);

	decimal_set(&estimator->latest, sample);
	try_filters(estimator, step, moves_plain ? MEMORY : 1);
	if (moves_plain) {
		band_set(&estimator->plain, estimator, sample);
		estimator->credit = MIN(estimator->credit + PLAIN_UPDATE_CREDIT, MOST_CREDIT);
	}
	if (band_holds(&estimator->estimate, sample))
		return false;
	update_estimate(estimator, step);
	return true;
}
