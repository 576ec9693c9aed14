#include "client/publish.h"

#include "client/request.h"

/* A batch goes out as soon as it is full, so that the node works while the next is made. */
enum { BATCH = 2048 };

static bool value_answered(struct nearcast *client, void *subject, struct answer *answer)
{
	struct failure refusal;

	(void)subject;
	client->settled++;
	if (answer->type != ANSWER_ERROR)
		return true;
	client_note_refusal(&refusal, client->node.text, "a value", answer);
	if (client->publishing.result == NEARCAST_OK)
		client->publishing = refusal;
	client_report(client, NEARCAST_EVENT_VALUE_REFUSED, &refusal);
	return true;
}

static bool may_publish(struct nearcast *client)
{
	if (client->phase != PHASE_READY)
		return failure_set(&client->failure, NEARCAST_NOT_CONNECTED, "%s",
		                   client->losses ? client->loss.text
		                                  : "not connected yet; call nearcast_connect(), "
		                                    "or wait for NEARCAST_EVENT_CONNECTED");
	return nearcast_unconfirmed(client) < NEARCAST_MAX_UNCONFIRMED ||
	       failure_set(&client->failure, NEARCAST_BUSY, "%d values are still unconfirmed",
	                   NEARCAST_MAX_UNCONFIRMED);
}

static enum nearcast_result publish(struct nearcast *client, const struct request_words *words)
{
	static const struct request_kind value = {.answered = value_answered};

	if (!may_publish(client) || !request_send(client, &value, NULL, words))
		return client->failure.result;
	/* A publisher must not move to a learned node: a repository would refuse its values. */
	client->only_listed = true;
	server_list_forget(&client->servers);
	if (++client->published % BATCH == 0) {
		/* No handler may run here, so a failure is left for nearcast_process() to find. */
		tcp_stream_send(&client->stream, &client->failure);
		client_wake(client);
	}
	return NEARCAST_OK;
}

enum nearcast_result nearcast_publish(struct nearcast *client, const char *item, const char *value)
{
	return publish(client, REQUEST_WORDS("PUBLISH", item, value));
}

enum nearcast_result nearcast_publish_if_new(struct nearcast *client, const char *item,
                                             const char *value)
{
	return publish(client, REQUEST_WORDS("SETNX", item, value));
}

size_t nearcast_unconfirmed(const struct nearcast *client)
{
	return (size_t)(client->published - client->settled);
}

void publish_abandon_unconfirmed(struct nearcast *client)
{
	size_t count = nearcast_unconfirmed(client);

	if (count == 0)
		return;
	failure_set(&client->loss, client->loss.result, "%s; the last %zu %s may not have arrived",
	            client->loss.text, count, count == 1 ? "value" : "values");
	if (client->publishing.result == NEARCAST_OK)
		client->publishing = client->loss;
	client->settled = client->published;
}
