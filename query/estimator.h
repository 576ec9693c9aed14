/*
 * Follows a series with a number that stays within a tolerance of it, and changes seldom. Counted
 * from the start, it never changes over 5% more often than a plain subscription's copy does.
 */
#pragma once

#include "query/decimal.h"

enum { ESTIMATOR_FILTERS = 8 };

/* A number that stands for every sample that equals it, or is less than `radius` from it. */
struct band {
	struct decimal value;
	struct decimal radius;
};

/* How one filter has done. Positions are in radii, and are measured from the latest sample. */
struct filter_trial {
	float level;   /* the smoothed samples */
	float copy;    /* what a reader would hold, had this filter been followed all along */
	float updates; /* how many that reader would have had lately */
};

/* Only `estimate` is for others to read. */
struct estimator {
	struct band estimate;
	struct band plain; /* what a plain subscription would hold */
	struct decimal latest;
	struct decimal tolerance; /* a share of the band's value, if is_relative */
	bool is_relative;
	int credit; /* how much more it may send, in twentieths of an update */
	struct filter_trial trials[ESTIMATOR_FILTERS];
};

/* The tolerance is one that tolerance_parse() accepts. The estimate starts as NaN. */
void estimator_init(struct estimator *estimator, const char *tolerance);
void estimator_clear(struct estimator *estimator);

/* Takes a rounded number or NaN, and returns whether the estimate has changed. */
bool estimator_take(struct estimator *estimator, const struct decimal *sample);
