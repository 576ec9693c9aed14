#include "common/worker.h"

#include <errno.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct worker {
	const struct worker_kind *kind;
	void *context;
	GThread *thread;
	GAsyncQueue *tasks;    /* the worker itself stands for "no more" */
	GAsyncQueue *outcomes; /* a GError, or the worker itself for success */
	struct event *wakeup;
	int wakeup_descriptor;
};

static gpointer perform_tasks(gpointer data)
{
	struct worker *worker = data;
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	for (gpointer task; (task = g_async_queue_pop(worker->tasks)) != worker;) {
		GError *failure = NULL;

		worker->kind->perform(worker->context, task, &failure);
		g_async_queue_push(worker->outcomes, failure ? (gpointer)failure : worker);
		eventfd_write(worker->wakeup_descriptor, 1);
	}
	return NULL;
}

static void report_outcome(struct worker *worker)
{
	gpointer outcome = g_async_queue_try_pop(worker->outcomes);
	g_autoptr(GError) failure = outcome == worker ? NULL : outcome;

	if (outcome)
		worker->kind->finished(worker->context, failure);
}

static void on_wakeup(evutil_socket_t descriptor, G_GNUC_UNUSED short what, void *worker)
{
	eventfd_read(descriptor, &(eventfd_t){0});
	report_outcome(worker);
}

struct worker *worker_new(const struct worker_kind *kind, void *context, struct event_base *events,
                          GError **error)
{
	int descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

	if (descriptor < 0) {
		error_set(error, "cannot start the thread for the %s: %s", kind->name,
		          g_strerror(errno));
		return NULL;
	}
	struct worker *worker = g_new(struct worker, 1);

	*worker = (struct worker){
		.kind = kind,
		.context = context,
		.tasks = g_async_queue_new(),
		.outcomes = g_async_queue_new(),
		.wakeup = event_new(events, descriptor, EV_READ | EV_PERSIST, on_wakeup, worker),
		.wakeup_descriptor = descriptor,
	};
	event_add(worker->wakeup, NULL);
	worker->thread = g_thread_new(kind->name, perform_tasks, worker);
	return worker;
}

void worker_free(struct worker *worker)
{
	g_async_queue_push(worker->tasks, worker);
	g_thread_join(worker->thread);
	report_outcome(worker);
	event_free(worker->wakeup);
	close(worker->wakeup_descriptor);
	g_async_queue_unref(worker->tasks);
	g_async_queue_unref(worker->outcomes);
	g_free(worker);
}

void worker_start(struct worker *worker, void *task)
{
	g_async_queue_push(worker->tasks, task);
}
