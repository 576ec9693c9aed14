/* An item's latest values, replayed to tell what a tolerance would have cost. */
#pragma once

#include "base/nanos.h"

#include <glib.h>

/* All zeros is empty. */
struct recording {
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
 * An item that changes thousands of times a second would overwrite its recording many times
 * between two reviews. So a recording takes a run of values and then rests, only counting changes.
 */
static inline bool recording_wants_value(const struct recording *recording, nanos now)
{
	return now >= recording->rests_until;
}

/* Call for each change, before adding its value. */
static inline void recording_count(struct recording *recording, nanos now)
{
	/* The rate is timed from the first change, since the first value may be of any age. */
	if (recording->count > 0 && recording->changes++ == 0)
		recording->since = now;
}

/* Keeps between half of `limit` and `limit` values. */
void recording_add(struct recording *recording, double value, nanos now, unsigned limit);

void recording_clear(struct recording *recording);

/* Changes per second. */
double recording_rate(const struct recording *recording, nanos now);
/* Halves the weight of past changes, so that the rate follows newer ones sooner. */
void recording_fade(struct recording *recording, nanos now);
/* Forgets the rate so far, and bases it on `changes` made since `since`. */
void recording_restart(struct recording *recording, uint64_t changes, nanos since);

/* Replays the values for a copy that is updated whenever its error reaches `radius`. */
struct replay_counts recording_replay(const struct recording *recording, double radius,
                                      double tolerance);
