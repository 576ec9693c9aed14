#include "client/watcher.h"

#include <poll.h>

bool watcher_start(struct watcher *watcher, struct event_base *loop, event_callback_fn on_ready,
                   void *context)
{
	watcher_clear(watcher);
	watcher->socket = event_new(loop, -1, 0, on_ready, context);
	watcher->timer = evtimer_new(loop, on_ready, context);
	if (!watcher->socket || !watcher->timer)
		watcher_clear(watcher);
	return watcher->timer;
}

void watcher_clear(struct watcher *watcher)
{
	if (watcher->socket)
		event_free(watcher->socket);
	if (watcher->timer)
		event_free(watcher->timer);
	*watcher = (struct watcher){0};
}

void watcher_wake(struct watcher *watcher)
{
	if (watcher->timer)
		event_active(watcher->timer, EV_TIMEOUT, 0);
}

void watcher_drop_socket(struct watcher *watcher)
{
	if (watcher->socket)
		event_del(watcher->socket);
}

static bool watch_socket(struct event *event, struct nearcast_interest interest)
{
	short wanted = interest.events & POLLOUT ? EV_READ | EV_WRITE : EV_READ;

	if (interest.descriptor < 0 || event_pending(event, EV_READ | EV_WRITE, NULL) == wanted)
		return true;
	event_del(event);
	event_assign(event, event_get_base(event), interest.descriptor,
	             (short)(wanted | EV_PERSIST), event_get_callback(event),
	             event_get_callback_arg(event));
	return !event_add(event, NULL);
}

void watcher_renew(struct watcher *watcher, struct nearcast_interest interest)
{
	struct timeval timeout = {interest.timeout_ms / 1000, interest.timeout_ms % 1000 * 1000};

	/* Adding an event needs memory. Try again, as a client that nobody drives goes stale. */
	if (!watch_socket(watcher->socket, interest) || event_add(watcher->timer, &timeout))
		watcher_wake(watcher);
}
