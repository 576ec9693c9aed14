#include "client/failover.h"

#include "client/holding.h"
#include "client/request.h"
#include "client/subscriptions.h"
#include "client/updates.h"

#include <stdlib.h>

/* Both are lists with commas. All lineages have the same length, so a match is a whole one. */
static bool share_a_lineage(const char *first, const char *second)
{
	for (size_t length; (length = strcspn(first, ","));
	     first += length + (first[length] == ','))
		if (memmem(second, strlen(second), first, length))
			return true;
	return false;
}

static bool refuse_unrelated(struct nearcast *client, struct server_entry *entry)
{
	failure_set(&client->failure, NEARCAST_NOT_CONNECTED,
	            "it is unrelated to the source that this client follows");
	if (entry->is_known_unrelated)
		return false;
	entry->is_known_unrelated = true;
	client_reportf(client, NEARCAST_EVENT_UNRELATED, NEARCAST_REFUSED,
	               "%s and %s are unrelated, with no source in common, so this client will not "
	               "move between them; a standby needs --etcd",
	               client->failover.node.text, entry->address.text);
	return false;
}

static bool names_lineages(const struct answer *answer)
{
	return answer->type != ANSWER_ERROR && answer->parts[0].length > 0;
}

/* A node that was once related stays so, as its sources get new lineages if they start afresh. */
bool failover_is_related(struct nearcast *client, size_t place, const struct answer *answer)
{
	struct server_entry *entry = &client->servers.entries[place];
	const char *own = client->failover.lineages;

	if (!names_lineages(answer))
		return true;
	entry->is_related |= !own || share_a_lineage(own, answer->parts[0].bytes);
	return entry->is_related || refuse_unrelated(client, entry);
}

static bool lineages_answered(struct nearcast *client, void *subject, struct answer *answer)
{
	(void)subject;
	client->failover.has_replicas = false;
	if (!failover_is_related(client, server_list_current(&client->servers), answer))
		return false;
	if (!names_lineages(answer))
		return true;
	char *lineages = strdup(answer->parts[0].bytes);

	if (!lineages)
		return failure_no_memory(&client->failure);
	free(client->failover.lineages);
	client->failover.lineages = lineages;
	client->failover.node = client->node;
	return true;
}

bool failover_ask(struct nearcast *client)
{
	static const struct request_kind kind = {.answered = lineages_answered};

	return request_send(client, &kind, NULL, REQUEST_WORDS(FAILOVER_WORDS));
}

bool failover_take_replicas(struct nearcast *client, const struct answer *push)
{
	if (push->count < 2)
		return client_not_understood(client);
	if (!client->only_listed)
		server_list_set_replicas(&client->servers, push->parts[1].bytes,
		                         client->stream.is_on_loopback);
	client->failover.has_replicas = push->parts[1].length > 0 && client->servers.count > 1;
	return true;
}

static bool drained(struct nearcast *client, void *subject, struct answer *answer)
{
	(void)subject, (void)answer;
	client->failover.is_drained = true;
	return true;
}

bool failover_take_farewell(struct nearcast *client, const struct answer *push)
{
	static const struct request_kind last = {.answered = drained};
	struct failover *failover = &client->failover;

	if (push->count < 2)
		return client_not_understood(client);
	size_t place = server_list_find(&client->servers, push->parts[1].bytes);

	if (failover->is_leaving || place == client->servers.count)
		return true;
	failover->successor = client->servers.entries[place].address;
	failover->is_leaving = request_send(client, &last, NULL, REQUEST_WORDS("PING"));
	return failover->is_leaving;
}

/* Tells the new node all that the old one knew of the client. */
static bool greet(struct nearcast *client)
{
	static const struct request_kind stamps;

	return request_send_hello(client) && failover_ask(client) &&
	       request_send(client, &stamps, NULL, REQUEST_WORDS("CLIENT", "STAMPS", "ON")) &&
	       subscriptions_resume_all(client) && holding_move(client);
}

bool failover_finish_move(struct nearcast *client, const char *reason)
{
	client->moves++;
	client->confirm_by_ms = client_now_ms() + client->timeout_ms;
	if (!request_put_first(client, greet))
		return false;
	client_reportf(client, NEARCAST_EVENT_CONNECTED, NEARCAST_OK, "moved to %s, %s",
	               client->node.text, reason);
	updates_suspend_repeats(client);
	return true;
}

bool failover_advance(struct nearcast *client)
{
	struct failover *failover = &client->failover;

	if (!failover->is_drained)
		return true;
	size_t place = server_list_find(&client->servers, failover->successor.text);

	if (place == client->servers.count)
		return failure_set(&client->failure, NEARCAST_NOT_CONNECTED, "it is stopping");
	failover->is_leaving = failover->is_drained = false;
	watcher_drop_socket(&client->watcher);
	tcp_stream_close(&client->stream);
	client->node = server_list_choose(&client->servers, place);
	return tcp_stream_open(&client->stream, client->node.text, &client->failure) &&
	       failover_finish_move(client, "which leads");
}
