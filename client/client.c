#include "client/client.h"

void client_wake(struct nearcast *client)
{
	if (!client->is_processing)
		watcher_wake(&client->watcher);
}

static void report(struct nearcast *client, enum nearcast_event_kind kind,
                   const struct failure *words, uint64_t ordinal)
{
	struct nearcast_event event = {kind, words->result, words->text, ordinal};

	if (client->on_event)
		client->on_event(client->context, &event);
}

void client_report(struct nearcast *client, enum nearcast_event_kind kind,
                   const struct failure *words)
{
	report(client, kind, words, 0);
}

enum nearcast_result client_result(const struct nearcast *client, bool is_well)
{
	return is_well ? NEARCAST_OK : client->failure.result;
}

bool client_note_refusal(struct failure *failure, const char *node, const char *subject,
                         const struct answer *answer)
{
	static const char *const bans[] = {"NOAUTH ", "NOPERM ", "WRONGPASS "};
	enum nearcast_result result = NEARCAST_REFUSED;
	const char *error = answer->parts[0].bytes;

	for (size_t i = 0; i < sizeof(bans) / sizeof(*bans); i++)
		if (!strncmp(error, bans[i], strlen(bans[i])))
			result = NEARCAST_FORBIDDEN;
	if (!strncmp(error, "UNAVAILABLE ", strlen("UNAVAILABLE ")))
		result = NEARCAST_NOT_CONNECTED;
	return failure_set(failure, result, "%s refused %.300s:%s", node, subject,
	                   strchrnul(error, ' '));
}

void client_refuse_values(struct nearcast *client, const char *subject, const struct answer *answer,
                          uint64_t ordinal)
{
	struct failure refusal;

	client_note_refusal(&refusal, client->node.text, subject, answer);
	if (client->publishing.result == NEARCAST_OK)
		client->publishing = refusal;
	report(client, NEARCAST_EVENT_VALUE_REFUSED, &refusal, ordinal);
}

bool client_not_understood(struct nearcast *client)
{
	return failure_set(&client->failure, NEARCAST_NOT_CONNECTED,
	                   "it does not answer as a nearcast node does");
}

bool client_is_outside_handler(struct nearcast *client)
{
	return !client->is_processing || failure_set(&client->failure, NEARCAST_MISUSE,
	                                             "a handler cannot wait for its own client");
}
