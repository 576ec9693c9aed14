#include "net/io/dial.h"

#include "net/io/lookup.h"

#include <errno.h>
#include <unistd.h>

/* Before the next address is tried. The last one has as long as the caller cares to wait. */
static const struct timeval patience = {.tv_usec = 700000};

struct dial {
	struct event_base *events;
	struct lookup *lookup;
	const struct addrinfo *untried;
	int socket;
	struct event *answered;
	dial_done *done;
	void *context;
};

static void hang_up(struct dial *dial)
{
	g_clear_pointer(&dial->answered, event_free);
	if (dial->socket >= 0)
		close(g_steal_fd(&dial->socket));
}

static void on_answer(evutil_socket_t socket, short what, void *data);

static void try_next(struct dial *dial, int failure)
{
	while (dial->untried) {
		const struct addrinfo *to = dial->untried;

		hang_up(dial);
		dial->untried = to->ai_next;
		dial->socket = socket(to->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
		if (dial->socket >= 0 && (connect(dial->socket, to->ai_addr, to->ai_addrlen) == 0 ||
		                          errno == EINPROGRESS)) {
			dial->answered =
				event_new(dial->events, dial->socket, EV_WRITE, on_answer, dial);
			event_add(dial->answered, dial->untried ? &patience : NULL);
			return;
		}
		failure = errno;
	}
	dial->done(dial->context, -1, g_strerror(failure));
}

static void on_answer(evutil_socket_t socket, short what, void *data)
{
	struct dial *dial = data;
	int failure = ETIMEDOUT;

	if (what & EV_WRITE)
		getsockopt(socket, SOL_SOCKET, SO_ERROR, &failure, &(socklen_t){sizeof(failure)});
	if (failure)
		try_next(dial, failure);
	else
		dial->done(dial->context, g_steal_fd(&dial->socket), NULL);
}

static void on_found(void *context, const struct addrinfo *found, const char *cause)
{
	struct dial *dial = context;

	dial->untried = found;
	if (found)
		try_next(dial, 0);
	else
		dial->done(dial->context, -1, cause);
}

struct dial *dial_start(struct event_base *events, const char *address, dial_done *done,
                        void *context)
{
	struct dial *dial = g_new(struct dial, 1);

	*dial = (struct dial){.events = events, .socket = -1, .done = done, .context = context};
	dial->lookup = lookup_start(events, address, on_found, dial);
	return dial;
}

void dial_free(struct dial *dial)
{
	hang_up(dial);
	lookup_free(dial->lookup);
	g_free(dial);
}
