/* An item's latest values, replayed to tell what a tolerance would have cost. */
#pragma once

#include "base/nanos.h"

#include <glib.h>

/* All zeros is empty. */
struct history {
	double *values; /* oldest first */
	unsigned count;
	unsigned capacity;
	double changes; /* counted from `since`, which may be before the oldest value */
	nanos since;
	nanos halved_at;
	nanos rests_until;
};

/* What would have happened to a copy. */
struct replay {
	unsigned updates;
	unsigned breaches; /* the changes that left it outside its tolerance */
};

/*
 * An item that changes thousands of times a second would overwrite its history many times between
 * two reviews. So its history records a run of values and then rests, only counting the changes.
 */
static inline bool history_wants_value(const struct history *history, nanos now)
{
	return now >= history->rests_until;
}

/* Call for each change, before adding its value. */
static inline void history_count(struct history *history, nanos now)
{
	/* The rate is timed from the first change, since the first value may be of any age. */
	if (history->count > 0 && history->changes++ == 0)
		history->since = now;
}

/* Keeps between half of `limit` and `limit` values. */
void history_add(struct history *history, double value, nanos now, unsigned limit);

void history_clear(struct history *history);

/* Changes per second. */
double history_rate(const struct history *history, nanos now);
/* Halves the weight of past changes, so that the rate follows newer ones sooner. */
void history_fade(struct history *history, nanos now);
/* Forgets the rate so far, and bases it on `changes` made since `since`. */
void history_restart(struct history *history, uint64_t changes, nanos since);

/* Replays the values for a copy that is updated whenever its error reaches `radius`. */
struct replay history_replay(const struct history *history, double radius, double tolerance);
