/* The calls that wait, for programs that have no event loop. */
#include "client/holding.h"
#include "client/request.h"
#include "client/subscriptions.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>

enum nearcast_result nearcast_wait(struct nearcast *client, int timeout_ms)
{
	struct nearcast_interest interest = nearcast_interest(client);
	struct pollfd watched = {.fd = interest.descriptor, .events = interest.events};

	if (!client_check_outside_handler(client))
		return client->failure.result;
	if (timeout_ms < 0 || timeout_ms > interest.timeout_ms)
		timeout_ms = interest.timeout_ms;
	if (timeout_ms > 0)
		poll(&watched, 1, timeout_ms);
	return nearcast_process(client);
}

enum nearcast_result nearcast_connect(struct nearcast *client)
{
	unsigned failed_before = client->failed_attempts;
	/* The node may have gone while nobody was driving the client. */
	enum nearcast_result result = nearcast_process(client);

	while (result == NEARCAST_OK && client->phase != PHASE_READY) {
		if (client->failed_attempts >= failed_before + client->servers.count) {
			client->failure = client->loss;
			return client->failure.result;
		}
		result = nearcast_wait(client, -1);
	}
	return result;
}

/* A client that holds all never loses a value, but may have some that no source has yet. */
static bool check_held_values_arrived(struct nearcast *client)
{
	if (!holding_covers_all(client))
		return true;
	if (nearcast_awaits_owner(client))
		return failure_set(&client->failure, NEARCAST_NOT_CONNECTED,
		                   "%s cannot reach the owner of some values", client->node.text);
	if (client->phase == PHASE_READY || !client->ledger.entries)
		return true;
	client->failure = client->loss;
	return false;
}

enum nearcast_result nearcast_flush(struct nearcast *client)
{
	if (!client_check_outside_handler(client))
		return client->failure.result;
	while (nearcast_unconfirmed(client) > 0 ||
	       (client->phase == PHASE_READY && holding_awaits_answer(client)))
		nearcast_wait(client, -1);
	if (client->publishing.result == NEARCAST_OK)
		return client_result(client, check_held_values_arrived(client));
	client->failure = client->publishing;
	client->publishing.result = NEARCAST_OK;
	return client->failure.result;
}

struct question {
	const char *topic; /* what was asked about, for messages */
	bool is_over;
	struct failure refusal;
	struct span text; /* in the client's `kept`, and followed there by the topic */
};

/* The topic may point into the previous call's result, so that result is freed after the copy. */
static bool keep(struct nearcast *client, struct question *question, struct span text)
{
	size_t topic_size = strlen(question->topic) + 1;
	char *kept = malloc(text.length + 1 + topic_size);

	if (!kept)
		return failure_no_memory(&client->failure);
	memcpy(mempcpy(kept, text.bytes, text.length + 1), question->topic, topic_size);
	free(client->kept);
	client->kept = kept;
	question->text = (struct span){kept, text.length};
	return true;
}

static bool question_answered(struct nearcast *client, void *subject, struct answer *answer)
{
	struct question *question = subject;

	if (answer->type == ANSWER_ERROR)
		client_note_refusal(client, &question->refusal, question->topic, answer);
	else if (answer->type == ANSWER_NULL)
		failure_set(&question->refusal, NEARCAST_NO_VALUE, "%s has no value",
		            question->topic);
	else
		return keep(client, question, answer->parts[0]);
	return true;
}

static void question_release(void *subject)
{
	((struct question *)subject)->is_over = true;
}

static bool ask(struct nearcast *client, const struct request_words *words, struct span *text)
{
	static const struct request_kind kind = {question_answered, question_release};
	struct question question = {.topic = words->each[1] ? words->each[1] : words->each[0]};

	if (nearcast_connect(client) != NEARCAST_OK ||
	    !request_send(client, &kind, &question, words))
		return false;
	while (!question.is_over)
		nearcast_wait(client, -1);
	*text = question.text;
	if (!text->bytes)
		client->failure =
			question.refusal.result == NEARCAST_OK ? client->loss : question.refusal;
	return text->bytes;
}

enum nearcast_result nearcast_get(struct nearcast *client, const char *subscription,
                                  struct nearcast_update *update)
{
	struct span value;
	struct stamp stamp;

	if (!ask(client, REQUEST_WORDS("GET", subscription), &value))
		return client->failure.result;
	char *item = client->kept + value.length + 1;
	size_t item_length = subscriptions_name_length(item);

	if (!answer_take_stamp(&value, &stamp))
		return client_result(client, client_not_understood(client));
	item[item_length] = '\0';
	*update = (struct nearcast_update){item, value.bytes, item_length, value.length,
	                                   (int64_t)stamp.time};
	return NEARCAST_OK;
}

static enum nearcast_result ask_for_json(struct nearcast *client, const struct request_words *words,
                                         const char **json)
{
	struct span text;

	if (!ask(client, words, &text))
		return client->failure.result;
	*json = text.bytes;
	return NEARCAST_OK;
}

enum nearcast_result nearcast_status(struct nearcast *client, const char *item, const char **json)
{
	return ask_for_json(client, REQUEST_WORDS("STATUS", item), json);
}

enum nearcast_result nearcast_owners(struct nearcast *client, const char **json)
{
	return ask_for_json(client, REQUEST_WORDS("OWNERS"), json);
}

enum nearcast_result nearcast_explain(struct nearcast *client, const char *subscription,
                                      const char **json)
{
	return ask_for_json(client, REQUEST_WORDS("EXPLAIN", subscription), json);
}

enum nearcast_result nearcast_retire(struct nearcast *client, const char *source)
{
	struct span text;

	return client_result(client, ask(client, REQUEST_WORDS("RETIRE", source), &text));
}
