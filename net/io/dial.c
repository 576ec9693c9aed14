#include "net/io/dial.h"

#include "base/connector.h"
#include "net/io/lookup.h"

#include <errno.h>
#include <glib.h>

/* How long one address has to answer. The last has as long as the caller cares to wait. */
static const struct timeval patience = {.tv_usec = 700000};

struct dial {
	struct event_base *events;
	struct lookup *lookup;
	struct connector connector;
	struct event *answered;
	dial_done *done;
	void *context;
};

static void on_answer(evutil_socket_t socket, short what, void *data);

static void try_next(struct dial *dial, int cause)
{
	struct connector *connector = &dial->connector;

	g_clear_pointer(&dial->answered, event_free);
	cause = connector_try_next(connector, cause);
	if (cause) {
		dial->done(dial->context, -1, g_strerror(cause));
		return;
	}
	dial->answered = event_new(dial->events, connector->socket, EV_WRITE, on_answer, dial);
	event_add(dial->answered, connector->untried ? &patience : NULL);
}

static void on_answer(G_GNUC_UNUSED evutil_socket_t socket, short what, void *data)
{
	struct dial *dial = data;
	int cause = what & EV_WRITE ? connector_outcome(&dial->connector) : ETIMEDOUT;

	if (cause)
		try_next(dial, cause);
	else
		dial->done(dial->context, g_steal_fd(&dial->connector.socket), NULL);
}

static void on_found(void *context, const struct addrinfo *found, const char *cause)
{
	struct dial *dial = context;

	dial->connector.untried = found;
	if (found)
		try_next(dial, 0);
	else
		dial->done(dial->context, -1, cause);
}

struct dial *dial_start(struct event_base *events, const char *address, dial_done *done,
                        void *context)
{
	struct dial *dial = g_new(struct dial, 1);

	*dial = (struct dial){
		.events = events, .connector.socket = -1, .done = done, .context = context};
	dial->lookup = lookup_start(events, address, on_found, dial);
	return dial;
}

void dial_free(struct dial *dial)
{
	g_clear_pointer(&dial->answered, event_free);
	connector_close(&dial->connector);
	lookup_free(dial->lookup);
	g_free(dial);
}
