#include "combiner/slack.h"

#include "combiner/bound.h"

#include <math.h>

/* A wider bound means more deliveries, so most of the room is left to the readers. */
#define SHARE_OF_ROOM 0.25
/* A part with no share of the need may ignore moves of up to this many times its usual range. */
#define REACH 16
#define SMALLEST_SCALE 1e-9

enum { TRIES = 3 };

static fixed radius_at(const struct part *part, double scale)
{
	if (!part->is_measurable || part->is_sampled || part->is_count)
		return 0;
	double widest = part->price > 0 ? fixed_to_double(part->radii[RADIUS_ASKED])
	                                : REACH * sqrt(part->all_squares);

	return (fixed)(fmin(widest * scale, LARGEST_MEASURABLE) * (double)FIXED_ONE);
}

/* Returns whether any is wider than what is vouched for. */
static bool try_scale(const struct split *split, double scale)
{
	bool widens = false;

	for (unsigned i = 0; i < split->parts->len; i++) {
		struct part *part = split_part(split, i);

		part->radii[RADIUS_IGNORED] =
			MAX(part->radii[RADIUS_VOUCHED], radius_at(part, scale));
		widens |= part->radii[RADIUS_IGNORED] > part->radii[RADIUS_VOUCHED];
	}
	return widens;
}

static bool find_scale(struct split *split, double need, double *scale)
{
	*scale = fmin(*scale * 2, 1);
	if (!try_scale(split, *scale))
		return false;
	double bound = formula_bound(split->root, RADIUS_VOUCHED);
	double allowed = bound + (need - bound) * SHARE_OF_ROOM;

	for (int tries = 0; tries < TRIES && bound <= need && isfinite(allowed); tries++) {
		if (formula_bound(split->root, RADIUS_IGNORED) <= allowed)
			return true;
		*scale = fmax(*scale / 4, SMALLEST_SCALE);
		if (!try_scale(split, *scale))
			break;
	}
	return false;
}

void slack_use(struct split *split, double need, double *scale)
{
	bool has_slack = find_scale(split, need, scale);

	for (unsigned i = 0; i < split->parts->len; i++) {
		struct part *part = split_part(split, i);

		part->has_slack =
			has_slack && part->radii[RADIUS_IGNORED] > part->radii[RADIUS_VOUCHED];
		if (part->has_slack)
			part->radii[RADIUS_VOUCHED] = part->radii[RADIUS_IGNORED];
	}
}
