/* An item's latest values, replayed to tell what a tolerance would have cost. */
#pragma once

#include "base/nanos.h"

#include <glib.h>

/* All zeros is empty. */
struct history {
	double *values; /* oldest first */
	unsigned count;
	unsigned capacity;
	double changes; /* since `since`, which may reach further back than the values */
	nanos since;
};

/* What would have happened to a copy. */
struct replay {
	unsigned updates;
	unsigned breaches; /* the changes that left it outside its tolerance */
};

void history_make_room(struct history *history, unsigned limit);

/* Keeps between half of `limit` and `limit` values. */
static inline void history_add(struct history *history, double value, nanos now, unsigned limit)
{
	if (history->count >= MIN(limit, history->capacity))
		history_make_room(history, limit);
	/* The rate is timed from the first change, since the first value may be of any age. */
	if (history->count > 0 && history->changes++ == 0)
		history->since = now;
	history->values[history->count++] = value;
}

void history_clear(struct history *history);

/* Changes per second. */
double history_rate(const struct history *history, nanos now);
/* Halves the weight of past changes, so that the rate follows newer ones sooner. */
void history_fade(struct history *history, nanos now);
/* Forgets the rate so far, and bases it on `changes` made since `since`. */
void history_restart(struct history *history, uint64_t changes, nanos since);

/* Replays the values for a copy that is updated whenever its error reaches `radius`. */
struct replay history_replay(const struct history *history, double radius, double tolerance);
