/*
 * Timers for many connections whose times fall on a grid. All that are due at one time share one
 * libevent timer, which spares each of them a trip through its heap.
 */
#pragma once

#include "base/nanos.h"

#include <sys/queue.h>

struct server;
struct wakeups;

/* All zeros is one that is not set. The members are private. */
struct wakeup {
	struct wakeup_group *group;
	TAILQ_ENTRY(wakeup) in_group;
};

/* The wakeup is no longer set. The handler may set or cancel any. */
typedef void wakeup_handler(struct wakeup *wakeup);

struct wakeups *wakeups_new(struct server *server, wakeup_handler *handle);
/* None may be set. */
void wakeups_free(struct wakeups *wakeups);

/* Does nothing if it is set for that time or an earlier one. Times are server_clock()'s. */
void wakeup_set_by(struct wakeups *wakeups, struct wakeup *wakeup, nanos time);
void wakeup_cancel(struct wakeup *wakeup);
