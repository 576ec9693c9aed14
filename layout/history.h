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
