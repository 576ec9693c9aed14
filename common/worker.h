/* A thread that does one blocking task at a time, so that the event loop never waits for it. */
#pragma once

#include "common/error.h"

#include <event2/event.h>

struct worker;

struct worker_kind {
	const char *name;
	/* Called on the thread. */
	bool (*perform)(void *context, void *task, GError **error);
	/* Called in the event loop. `failure` is NULL if all went well, and is only lent. */
	void (*finished)(void *context, const GError *failure);
};

struct worker *worker_new(const struct worker_kind *kind, void *context, struct event_base *events,
                          GError **error);
/* Waits for the task that is under way, if any, and calls finished(). */
void worker_free(struct worker *worker);

/* The task must last until finished(), and no other may start before that. */
void worker_start(struct worker *worker, void *task);
