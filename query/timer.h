/* The deadlines of terms that change with time alone. */
#pragma once

#include "query/graph.h"

/* To be embedded in the term's state. To begin with, only `term` is set. */
struct timer {
	struct term *term;
	struct heap_entry entry;
};

/*
 * Has the term computed at that time. NEVER cancels the timer, which must be done before it is
 * freed.
 */
void timer_set(struct timer *timer, nanos deadline);

/*
 * For a term that changes all the time: the end of the present second, where seconds are counted
 * from `origin`. The host may make that later.
 */
nanos timer_next_tick(const struct timer *timer, nanos origin);

/*
 * Moves the clock on, never back, and schedules the terms whose deadlines have come. Returns false
 * if no work remains for all of them.
 */
bool timers_wake(struct graph *graph, nanos now);
