/* An item's latest values, replayed to tell what a tolerance would have cost. */
#pragma once

#include "base/nanos.h"

#include <glib.h>

/* All zeros is empty. */
struct recent_values {
	double *values; /* oldest first */
	unsigned count;
	unsigned capacity;
	double changes; /* counted from `since`, which may be before the oldest value */
	nanos since;
	nanos halved_at;
	nanos rests_until;
};

/* What would have happened to a copy. */
struct replay_counts {
	unsigned updates;
	unsigned breaches; /* the changes that left it outside its tolerance */
};

/*
 * An item that changes thousands of times a second would overwrite its kept values many times
 * between two reviews. So a run of values is kept, and a rest follows in which changes only count.
 */
static inline bool recent_values_want_more(const struct recent_values *recent, nanos now)
{
	return now >= recent->rests_until;
}

/* Call for each change, before adding its value. */
static inline void recent_values_count(struct recent_values *recent, nanos now)
{
	/* The rate is timed from the first change, since the first value may be of any age. */
	if (recent->count > 0 && recent->changes++ == 0)
		recent->since = now;
}

/* Keeps between half of `limit` and `limit` values. */
void recent_values_add(struct recent_values *recent, double value, nanos now, unsigned limit);

void recent_values_clear(struct recent_values *recent);

/* Changes per second. */
double recent_values_rate(const struct recent_values *recent, nanos now);
/* Halves the weight of past changes, so that the rate follows newer ones sooner. */
void recent_values_fade(struct recent_values *recent, nanos now);
/* Forgets the rate so far, and bases it on `changes` made since `since`. */
void recent_values_restart(struct recent_values *recent, uint64_t changes, nanos since);

/* Replays the values for a copy that is updated whenever its error reaches `radius`. */
struct replay_counts recent_values_replay(const struct recent_values *recent, double radius,
                                          double tolerance);
