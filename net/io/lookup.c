#include "net/io/lookup.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* The loop and the thread each hold a reference, as a thread cannot be stopped. */
struct lookup {
	struct address address;
	struct addrinfo *found;
	GError *error;
	int signal; /* the thread writes to it when it has finished */
	struct event *finished;
	lookup_done *done;
	void *context;
};

static void clear(gpointer data)
{
	struct lookup *lookup = data;

	g_clear_pointer(&lookup->found, freeaddrinfo);
	g_clear_error(&lookup->error);
	if (lookup->signal >= 0)
		close(lookup->signal);
}

static gpointer resolve(gpointer data)
{
	struct lookup *lookup = data;
	int failure = address_resolve(&lookup->address, 0, &lookup->found);

	if (failure)
		error_set(&lookup->error, "%s", gai_strerror(failure));
	eventfd_write(lookup->signal, 1);
	g_atomic_rc_box_release_full(lookup, clear);
	return NULL;
}

static bool start_thread(struct lookup *lookup)
{
	lookup->signal = eventfd(0, EFD_CLOEXEC);
	if (lookup->signal < 0)
		return error_set(&lookup->error, "%s", g_strerror(errno));
	GThread *thread = g_thread_try_new("lookup", resolve, g_atomic_rc_box_acquire(lookup),
	                                   &lookup->error);

	if (!thread) {
		g_atomic_rc_box_release(lookup);
		return false;
	}
	g_thread_unref(thread);
	return true;
}

static void on_finished(G_GNUC_UNUSED evutil_socket_t socket, G_GNUC_UNUSED short what, void *data)
{
	struct lookup *lookup = data;

	lookup->done(lookup->context, lookup->found, lookup->error ? lookup->error->message : NULL);
}

struct lookup *lookup_start(struct event_base *events, const char *address, lookup_done *done,
                            void *context)
{
	struct lookup *lookup = g_atomic_rc_box_new(struct lookup);

	*lookup = (struct lookup){.signal = -1, .done = done, .context = context};
	bool must_wait = address_parse(&lookup->address, address, &lookup->error) &&
	                 address_resolve(&lookup->address, AI_NUMERICHOST, &lookup->found) != 0 &&
	                 start_thread(lookup);

	lookup->finished = event_new(events, lookup->signal, EV_READ, on_finished, lookup);
	if (must_wait)
		event_add(lookup->finished, NULL);
	else
		event_active(lookup->finished, EV_READ, 0);
	return lookup;
}

void lookup_free(struct lookup *lookup)
{
	event_free(lookup->finished);
	g_atomic_rc_box_release_full(lookup, clear);
}
