/* The events that drive the graph, and the queue in which they wait while it is busy. */
#pragma once

#include "query/graph.h"

enum event_kind { EVENT_CHANGE, EVENT_TIME, EVENT_BEGIN_INSTANT, EVENT_END_INSTANT };

struct event {
	enum event_kind kind;
	nanos now;                        /* for a change or the time */
	const struct item_change *change; /* or NULL */
};

/*
 * Starts on an event, once the graph has caught up with those before it. If no work remains, it
 * returns false, and the event must be given again.
 */
bool events_take_one(const struct event *event, struct graph *graph);

/* Copies the event, unless it is a change that nothing reads. */
void events_add(struct event_queue *queue, const struct event *event, struct graph *graph);
/* Works through the queue. Returns true once it is empty and the graph has caught up. */
bool events_catch_up(struct event_queue *queue, struct graph *graph);
void events_clear(struct event_queue *queue);
