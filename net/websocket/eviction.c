/* Ends a pattern that cannot be followed in full, and leaves the client's other subscriptions. */
#include "common/text.h"
#include "core/state/node_state.h"
#include "net/websocket/client.h"

struct eviction {
	struct job job;
	struct websocket *client;
	struct span pattern; /* its own copy */
	char *cause;
};

void eviction_free(void *data)
{
	struct eviction *eviction = data;

	job_cancel(&eviction->client->subscriber.node->work, &eviction->job);
	g_free((char *)eviction->pattern.bytes);
	g_free(eviction->cause);
	g_free(eviction);
}

/* The refusal comes last, so that no reading of the pattern follows it. */
static bool evict_some(struct job *job)
{
	struct eviction *eviction = OWNER_OF(job, struct eviction, job);
	struct websocket *client = eviction->client;

	while (!websocket_unsubscribe_some(client, eviction->pattern))
		if (!work_remains(&client->subscriber.node->work))
			return false;
	websocket_refuse(client, &eviction->pattern, eviction->cause);
	client->evictions = g_slist_remove(client->evictions, eviction);
	eviction_free(eviction);
	return true;
}

void eviction_start(struct subscriber *subscriber, const struct channel *pattern,
                    const GError *error)
{
	struct websocket *client = (struct websocket *)subscriber;
	struct eviction *eviction = g_new(struct eviction, 1);

	*eviction = (struct eviction){.client = client,
	                              .pattern = {text_copy(pattern->text), pattern->text.length},
	                              .cause = g_strdup(error->message)};
	client->evictions = g_slist_prepend(client->evictions, eviction);
	job_defer(&subscriber->node->work, &eviction->job, evict_some);
}
