#include "store/writer.h"

#include <errno.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct writer {
	struct database *database;
	writer_callback *on_done;
	void *context;
	GThread *thread;
	GAsyncQueue *batches;  /* the writer itself stands for "no more" */
	GAsyncQueue *outcomes; /* a GError, or the writer itself for success */
	struct event *wakeup;
	int wakeup_descriptor;
};

static gpointer write_batches(gpointer data)
{
	struct writer *writer = data;
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	for (gpointer batch; (batch = g_async_queue_pop(writer->batches)) != writer;) {
		GError *failure = NULL;

		database_write(writer->database, batch, &failure);
		g_async_queue_push(writer->outcomes, failure ? (gpointer)failure : writer);
		eventfd_write(writer->wakeup_descriptor, 1);
	}
	return NULL;
}

static void report_outcome(struct writer *writer)
{
	gpointer outcome = g_async_queue_try_pop(writer->outcomes);
	g_autoptr(GError) failure = outcome == writer ? NULL : outcome;

	if (outcome)
		writer->on_done(writer->context, failure);
}

static void on_wakeup(evutil_socket_t descriptor, G_GNUC_UNUSED short what, void *writer)
{
	eventfd_read(descriptor, &(eventfd_t){0});
	report_outcome(writer);
}

struct writer *writer_new(struct database *database, struct event_base *events,
                          writer_callback *on_done, void *context, GError **error)
{
	int descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

	if (descriptor < 0) {
		error_set(error, "cannot start the store's thread: %s", g_strerror(errno));
		return NULL;
	}
	struct writer *writer = g_new(struct writer, 1);

	*writer = (struct writer){
		.database = database,
		.on_done = on_done,
		.context = context,
		.batches = g_async_queue_new(),
		.outcomes = g_async_queue_new(),
		.wakeup = event_new(events, descriptor, EV_READ | EV_PERSIST, on_wakeup, writer),
		.wakeup_descriptor = descriptor,
	};
	event_add(writer->wakeup, NULL);
	writer->thread = g_thread_new("store", write_batches, writer);
	return writer;
}

void writer_free(struct writer *writer)
{
	g_async_queue_push(writer->batches, writer);
	g_thread_join(writer->thread);
	report_outcome(writer);
	event_free(writer->wakeup);
	close(writer->wakeup_descriptor);
	g_async_queue_unref(writer->batches);
	g_async_queue_unref(writer->outcomes);
	g_free(writer);
}

void writer_start(struct writer *writer, struct batch *batch)
{
	g_async_queue_push(writer->batches, batch);
}
