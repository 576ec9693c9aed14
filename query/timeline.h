/*
 * The values that were in force over a sliding span of time, for twavg, twmin and twmax. The time
 * for which the value was NaN is left out.
 */
#pragma once

#include "query/samples.h"

/* Other files may read `clock`, `settles_at` and `level`. */
struct timeline {
	nanos clock;
	nanos settles_at;     /* from then on, the whole span is at the present level */
	struct decimal level; /* the value in force */

	enum operation operation;
	nanos length;
	nanos origin; /* times are multiplied as offsets from this, which fit in a word */
	struct samples *values;
	struct samples *presence; /* for twavg: the steps between NaN, as 0, and a number, as 1 */
};

/* The value counts as NaN until `now`. */
void timeline_init(struct timeline *timeline, enum operation operation, nanos length, nanos now,
                   struct sample_room *room);
void timeline_clear(struct timeline *timeline);

/* Moves the clock on, never back. */
void timeline_advance(struct timeline *timeline, nanos now);
/* Puts a value in force from the clock on. */
void timeline_set(struct timeline *timeline, const struct decimal *level);

/*
 * Gives the result for the span that ends at the clock, which is NaN if a part of it is lost.
 * Returns false if no number was in force in it.
 */
bool timeline_read(const struct timeline *timeline, struct decimal *result);
/* When time alone next changes a least or a greatest value, or NEVER. */
nanos timeline_deadline(const struct timeline *timeline);

/* Forgets all but the level. Results are NaN until a whole span has passed. */
void timeline_lose(struct timeline *timeline);
void timeline_save(const struct timeline *timeline, GString *out);
/* Takes what was saved, with its clock. Fails if it is malformed, or of a time still to come. */
bool timeline_load(struct timeline *timeline, const char *text);
