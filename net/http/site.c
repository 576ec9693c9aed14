#include "net/http/site.h"

#include "net/http/guard.h"
#include "net/websocket/websocket.h"

struct site *site_new(struct server *server, struct guard *guard, struct http_timeouts timeouts)
{
	struct site *site = g_rc_box_new(struct site);

	*site = (struct site){.server = server, .guard = guard, .timeouts = timeouts};
	site->websockets = websockets_new(
		server, (struct websocket_timeouts){timeouts.request, timeouts.idle});
	return site;
}

struct site *site_ref(struct site *site)
{
	return g_rc_box_acquire(site);
}

static void site_clear(gpointer pointer)
{
	struct site *site = pointer;

	guard_free(site->guard);
	websockets_unref(site->websockets);
	chunk_clear(&site->event);
}

void site_unref(struct site *site)
{
	g_rc_box_release_full(site, site_clear);
}
