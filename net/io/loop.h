/* What any process needs that serves many sockets on libevent. */
#pragma once

#include <event2/event.h>

/* An event base whose timers are not rounded to milliseconds. */
struct event_base *precise_events_new(void);

/* Lets the process open as many descriptors as it is allowed to ask for. */
void descriptors_raise_limit(void);
