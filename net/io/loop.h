/* What any process needs that serves many sockets on libevent. */
#pragma once

#include "base/nanos.h"

#include <event2/event.h>
#include <time.h>

nanos clock_nanos(clockid_t clock);

static inline nanos thread_cpu_time(void)
{
	return clock_nanos(CLOCK_THREAD_CPUTIME_ID);
}

/* An event base whose timers are not rounded to milliseconds. */
struct event_base *precise_events_new(void);

/* Lets the process open as many descriptors as it is allowed to ask for. */
void descriptors_raise_limit(void);
