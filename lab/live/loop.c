#include "lab/live/loop.h"

#include "net/io/loop.h"
#include "net/server.h"

#include <signal.h>

/*
 * Clients wait long for their node, because a run may overload the machine and they have no other
 * node to try.
 */
enum { CLIENT_PATIENCE_MILLISECONDS = 60000 };

struct loop {
	struct event_base *events;
	struct event *alarm;
	GPtrArray *watches;  /* of struct event */
	GPtrArray *children; /* borrowed */
	GError *failure;
};

bool loop_fail(struct loop *loop, const char *cause)
{
	if (!loop->failure)
		error_set(&loop->failure, "%s", cause);
	return false;
}

/* The alarm has only to end the wait in loop_turn(). */
static void on_alarm(G_GNUC_UNUSED evutil_socket_t socket, G_GNUC_UNUSED short events,
                     G_GNUC_UNUSED void *loop)
{
}

static void on_signal(G_GNUC_UNUSED evutil_socket_t signal, G_GNUC_UNUSED short events, void *loop)
{
	loop_fail(loop, "interrupted");
}

/*
 * A child's clients may report a lost connection first. The child's status and log explain more, so
 * they replace that failure.
 */
static void on_child_end(evutil_socket_t output, G_GNUC_UNUSED short events, void *context)
{
	struct loop *loop = context;

	for (guint i = 0; i < loop->children->len; i++) {
		struct process *child = loop->children->pdata[i];

		if (child->output == output) {
			g_clear_error(&loop->failure);
			process_explain_failure(child, &loop->failure);
		}
	}
}

static void add_watch(struct loop *loop, int subject, short kind, event_callback_fn callback)
{
	struct event *watch = event_new(loop->events, subject, kind, callback, loop);

	event_add(watch, NULL);
	g_ptr_array_add(loop->watches, watch);
}

struct loop *loop_new(void)
{
	struct loop *loop = g_new0(struct loop, 1);

	descriptors_raise_limit();
	loop->events = precise_events_new();
	loop->alarm = evtimer_new(loop->events, on_alarm, loop);
	loop->watches = g_ptr_array_new_with_free_func((GDestroyNotify)event_free);
	loop->children = g_ptr_array_new();
	add_watch(loop, SIGINT, EV_SIGNAL, on_signal);
	add_watch(loop, SIGTERM, EV_SIGNAL, on_signal);
	add_watch(loop, SIGHUP, EV_SIGNAL, on_signal);
	return loop;
}

void loop_free(struct loop *loop)
{
	g_ptr_array_unref(loop->children);
	g_ptr_array_unref(loop->watches);
	event_free(loop->alarm);
	event_base_free(loop->events);
	g_clear_error(&loop->failure);
	g_free(loop);
}

nanos loop_now(void)
{
	return g_get_monotonic_time() * MICROSECOND;
}

void loop_watch(struct loop *loop, struct process *child)
{
	g_ptr_array_add(loop->children, child);
	add_watch(loop, child->output, EV_READ, on_child_end);
}

static void on_client_event(void *loop, const struct nearcast_event *event)
{
	if (event->kind != NEARCAST_EVENT_CONNECTED && event->kind != NEARCAST_EVENT_UNKNOWN_ITEM)
		loop_fail(loop, event->text);
}

static struct nearcast *connect_client(struct loop *loop, const struct nearcast_options *options)
{
	struct nearcast *client = nearcast_new(options);

	if (!client)
		g_error("out of memory");
	if (nearcast_connect(client) || nearcast_attach(client, loop->events))
		loop_fail(loop, nearcast_error(client));
	return client;
}

struct nearcast *loop_connect(struct loop *loop, const struct process *node)
{
	const struct nearcast_options options = {
		.servers = node->listen,
		.only_listed = true,
		.timeout_ms = CLIENT_PATIENCE_MILLISECONDS,
		.on_event = on_client_event,
		.context = loop,
	};

	return connect_client(loop, &options);
}

struct nearcast *loop_connect_roaming(struct loop *loop, const struct process *node)
{
	return connect_client(loop, &(struct nearcast_options){.servers = node->listen});
}

bool loop_check(const struct loop *loop, GError **error)
{
	return !loop->failure || error_set(error, "%s", loop->failure->message);
}

bool loop_conclude(struct loop *loop, GError **error)
{
	const struct timeval moment = timeval_from_nanos(200 * MILLISECOND);

	if (loop->failure) {
		event_base_loopexit(loop->events, &moment);
		event_base_dispatch(loop->events);
	}
	return loop_check(loop, error);
}

bool loop_turn(struct loop *loop, nanos limit)
{
	struct timeval wait = timeval_from_nanos(limit - loop_now());

	if (loop->failure)
		return false;
	evtimer_add(loop->alarm, &wait);
	event_base_loop(loop->events, EVLOOP_ONCE);
	return !loop->failure;
}

bool loop_run_until(struct loop *loop, nanos time)
{
	while (loop_turn(loop, time) && loop_now() < time)
		continue;
	return !loop->failure;
}
