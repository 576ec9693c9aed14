/* How the layout wants one feed to be served, beyond what the promise requires. */
#pragma once

#include "core/value/interval.h"

/* All zeros asks for nothing special. */
struct terms {
	float weight;    /* how many copies depend on the feed, the dependent's own included */
	float tolerance; /* the harmonic mean of theirs, or 0 for the radius that is asked for */
	float early;     /* the share of its own need that the dependent leaves unused */
	float top_up; /* unless 0, the error that a provider with nothing else to send corrects */
};

/* What to ask for, so that updates tend to arrive before the tolerance is reached. */
static inline fixed terms_narrow(const struct terms *terms, fixed radius)
{
	if (radius == UNBOUNDED)
		return radius;
	return radius - (radius >> 8) * (int)(MIN(terms->early, 1) * 256);
}
