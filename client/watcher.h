/* The libevent events that drive an attached client. All zeros is not attached. */
#pragma once

#include "client/nearcast.h"

#include <event2/event.h>

struct watcher {
	struct event *socket;
	struct event *timer;
};

/* Fails only for want of memory, and is then all zeros. */
bool watcher_start(struct watcher *watcher, struct event_base *loop, event_callback_fn on_ready,
                   void *context);
void watcher_clear(struct watcher *watcher);

/* Has on_ready() called later in this turn of the loop. */
void watcher_wake(struct watcher *watcher);
/* Must come before the socket is closed. */
void watcher_drop_socket(struct watcher *watcher);
/* Says what to wait for next. Only after watcher_start(). */
void watcher_renew(struct watcher *watcher, struct nearcast_interest interest);
