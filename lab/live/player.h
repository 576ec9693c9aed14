/* Publishes a trace at a live source, and tells the meter of each value as it goes out. */
#pragma once

#include "lab/fidelity.h"
#include "lab/live/loop.h"
#include "lab/recording.h"

struct player {
	const struct recording *trace;
	double speed; /* INFINITY for as fast as the source takes them */
	struct loop *loop;
	GPtrArray *publishers;  /* a struct nearcast at each source */
	const unsigned *owners; /* of each item */
	struct fidelity *meter;
	void (*progress)(double done);
};

/*
 * The next two functions return once the sources have confirmed every value, or the loop has
 * failed.
 */
bool player_publish_first_values(const struct player *player);
/* Publishes the other rows. The time that this takes is the meter's period. */
bool player_play(const struct player *player, nanos *took);

static inline bool row_is_first(const struct recording *trace, const struct recorded_row *row)
{
	return row->value == trace->first_values[row->item];
}
