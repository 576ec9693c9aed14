/* Measures the CPU time of the loop's turns. A long turn holds up every heartbeat and update. */
#pragma once

#include "base/nanos.h"

#define LONG_TURN (50 * MILLISECOND)

/* All zeros has seen no turn. */
struct turn_timer {
	nanos read_at;
	nanos cpu_time;   /* as read then */
	nanos longest[2]; /* in the minute of that reading, and in the one before */
	uint64_t long_turns;
};

/* Call between turns, with the monotonic time. */
void turn_timer_lap(struct turn_timer *timer, nanos now);

/* Of the last one to two minutes. */
static inline nanos turn_timer_longest(const struct turn_timer *timer)
{
	return timer->longest[timer->longest[1] > timer->longest[0]];
}
