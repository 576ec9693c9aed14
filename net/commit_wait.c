#include "net/commit_wait.h"

struct commit_wait {
	GList link;
	struct server *server;
	uint64_t outcomes; /* when it began */
	void (*callback)(void *context);
	void *context;
};

struct commit_wait *commit_wait_start(struct server *server, void (*callback)(void *context),
                                      void *context)
{
	struct commit_wait *wait = g_new(struct commit_wait, 1);

	*wait = (struct commit_wait){.link.data = wait,
	                             .server = server,
	                             .outcomes = journal_outcomes(server->source),
	                             .callback = callback,
	                             .context = context};
	g_queue_push_tail_link(&server->commit_waits, &wait->link);
	return wait;
}

void commit_wait_free(struct commit_wait *wait)
{
	g_queue_unlink(&wait->server->commit_waits, &wait->link);
	g_free(wait);
}

void commit_waits_run(struct server *server)
{
	const struct commit_wait *wait;

	while ((wait = g_queue_peek_head(&server->commit_waits)) &&
	       wait->outcomes < journal_outcomes(server->source))
		wait->callback(wait->context);
}
