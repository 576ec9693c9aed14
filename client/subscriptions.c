#include "client/subscriptions.h"

#include "client/request.h"

#include <stdio.h>

static const char *const subscribe_words[] = {"SUBSCRIBE", "PSUBSCRIBE"};
static const char *const unsubscribe_words[] = {"UNSUBSCRIBE", "PUNSUBSCRIBE"};

size_t subscriptions_name_length(const char *subscription)
{
	const char *at = strrchr(subscription, '@');

	return at ? (size_t)(at - subscription) : strlen(subscription);
}

struct subscription *subscriptions_find(struct nearcast *client, bool is_pattern, struct span text)
{
	struct subscription *subscription;

	HASH_FIND(hh, client->subscriptions[is_pattern], text.bytes, (unsigned)text.length,
	          subscription);
	return subscription;
}

struct copy *subscriptions_new_copy(struct subscription *subscription, const char *item,
                                    size_t length)
{
	struct copy *copy = calloc(1, sizeof(*copy) + length + 1);

	if (!copy)
		return NULL;
	copy->subscription = subscription;
	copy->item_length = length;
	memcpy(copy->item, item, length);
	return copy;
}

void subscriptions_free_copies(struct copy *first)
{
	for (struct copy *next, *copy = first; copy; copy = next) {
		next = copy->hh.next;
		free(copy);
	}
}

static void subscription_free(void *data)
{
	struct subscription *subscription = data;
	struct copy *copy = subscription->copies;

	if (subscription->is_pattern)
		HASH_CLEAR(hh, subscription->copies);
	subscriptions_free_copies(copy);
	free(subscription);
}

static struct subscription *subscription_new(struct nearcast *client, bool is_pattern,
                                             const char *text)
{
	size_t length = strlen(text);
	struct subscription *subscription = calloc(1, sizeof(*subscription) + length + 1);

	if (!subscription)
		return NULL;
	subscription->is_pattern = is_pattern;
	subscription->takes_repeats = !strcmp(text + subscriptions_name_length(text), "@all");
	memcpy(subscription->text, text, length + 1);
	if (!is_pattern)
		subscription->copies =
			subscriptions_new_copy(subscription, text, subscriptions_name_length(text));
	if (is_pattern || subscription->copies)
		HASH_ADD_KEYPTR(hh, client->subscriptions[is_pattern], subscription->text,
		                (unsigned)length, subscription);
	if (subscription->hh.tbl)
		return subscription;
	subscription_free(subscription);
	return NULL;
}

/* Earlier requests may still point to the subscription, so it is freed with this last request. */
static bool end(struct nearcast *client, struct subscription *subscription)
{
	static const struct request_kind ending = {.release = subscription_free};
	const char *verb = unsubscribe_words[subscription->is_pattern];

	if (!request_send(client, &ending, subscription, REQUEST_WORDS(verb, subscription->text)))
		return false;
	HASH_DELETE(hh, client->subscriptions[subscription->is_pattern], subscription);
	subscription->on_update = NULL;
	return true;
}

static bool subscription_answered(struct nearcast *client, void *subject, struct answer *answer)
{
	struct subscription *subscription = subject;
	struct failure refusal;

	subscription->round++;
	if (answer->type != ANSWER_ERROR || !subscription->on_update)
		return true;
	client_note_refusal(client, &refusal, subscription->text, answer);
	if (!end(client, subscription))
		return false;
	client_report(client, NEARCAST_EVENT_SUBSCRIPTION_REFUSED, &refusal);
	return true;
}

static bool may_learn_nodes(const struct nearcast *client)
{
	return !client->only_listed && !client->holding.identity;
}

static bool peers_answered(struct nearcast *client, void *subject, struct answer *answer)
{
	(void)subject;
	if (answer->type != ANSWER_ERROR && may_learn_nodes(client))
		server_list_learn(&client->servers, answer->parts[0].bytes,
		                  client->stream.is_on_loopback);
	return true;
}

/* Asks each node once for the addresses of the others, to move to if it is lost. */
static bool discover_nodes(struct nearcast *client)
{
	static const struct request_kind peers = {.answered = peers_answered};

	if (!may_learn_nodes(client) || client->has_asked_for_peers)
		return true;
	client->has_asked_for_peers = request_send(client, &peers, NULL, REQUEST_WORDS("PEERS"));
	return client->has_asked_for_peers;
}

/*
 * Asks the node to report unknown names in expressions, which the library cannot parse. An older
 * node refuses the command, which does no harm.
 */
static bool ask_for_unknown(struct nearcast *client, const struct subscription *subscription)
{
	static const struct request_kind unknown;

	if (subscription->text[0] != '=' || client->has_asked_for_unknown)
		return true;
	client->has_asked_for_unknown =
		request_send(client, &unknown, NULL, REQUEST_WORDS("CLIENT", "UNKNOWN", "ON"));
	return client->has_asked_for_unknown;
}

static bool send_subscription(struct nearcast *client, struct subscription *subscription)
{
	static const struct request_kind kind = {.answered = subscription_answered};
	const char *verb = subscribe_words[subscription->is_pattern];

	return discover_nodes(client) && ask_for_unknown(client, subscription) &&
	       request_send(client, &kind, subscription, REQUEST_WORDS(verb, subscription->text));
}

bool subscriptions_renew(struct nearcast *client, struct subscription *subscription)
{
	static const struct request_kind interruption;
	const char *verb = unsubscribe_words[subscription->is_pattern];

	return !subscription->on_update || (request_send(client, &interruption, NULL,
	                                                 REQUEST_WORDS(verb, subscription->text)) &&
	                                    send_subscription(client, subscription));
}

static bool subscribe(struct nearcast *client, bool is_pattern, const char *text,
                      nearcast_update_handler *on_update, void *context)
{
	if (!on_update || subscriptions_find(client, is_pattern, span_of(text)))
		return failure_set(&client->failure, NEARCAST_MISUSE, "\"%.300s\" %s", text,
		                   on_update ? "is subscribed to already" : "needs a handler");
	struct subscription *subscription = subscription_new(client, is_pattern, text);

	if (!subscription)
		return failure_no_memory(&client->failure);
	subscription->on_update = on_update;
	subscription->context = context;
	client->has_taken_repeats |= subscription->takes_repeats;
	if (client->phase != PHASE_READY || send_subscription(client, subscription))
		return true;
	HASH_DELETE(hh, client->subscriptions[is_pattern], subscription);
	subscription_free(subscription);
	return false;
}

static bool unsubscribe(struct nearcast *client, bool is_pattern, const char *text)
{
	struct subscription *subscription = subscriptions_find(client, is_pattern, span_of(text));

	return subscription ? end(client, subscription)
	                    : failure_set(&client->failure, NEARCAST_MISUSE,
	                                  "\"%.300s\" is not subscribed to", text);
}

enum nearcast_result nearcast_subscribe(struct nearcast *client, const char *subscription,
                                        nearcast_update_handler *on_update, void *context)
{
	return client_result(client, subscribe(client, false, subscription, on_update, context));
}

enum nearcast_result nearcast_subscribe_pattern(struct nearcast *client, const char *subscription,
                                                nearcast_update_handler *on_update, void *context)
{
	return client_result(client, subscribe(client, true, subscription, on_update, context));
}

enum nearcast_result nearcast_unsubscribe(struct nearcast *client, const char *subscription)
{
	return client_result(client, unsubscribe(client, false, subscription));
}

enum nearcast_result nearcast_unsubscribe_pattern(struct nearcast *client, const char *subscription)
{
	return client_result(client, unsubscribe(client, true, subscription));
}

/* A node that knows no pace refuses it, and sends each value as it comes. */
static bool send_pace(struct nearcast *client)
{
	static const struct request_kind pace;
	char text[sizeof("-2147483648ms")];

	snprintf(text, sizeof(text), "%dms", client->pace_ms);
	return request_send(client, &pace, NULL, REQUEST_WORDS("CLIENT", "PACE", text));
}

enum nearcast_result nearcast_set_pace(struct nearcast *client, int pace_ms)
{
	if (pace_ms < 0 || pace_ms > NEARCAST_MAX_PACE_MS)
		return client_result(client, failure_set(&client->failure, NEARCAST_MISUSE,
		                                         "a pace is from 0 to %d ms",
		                                         NEARCAST_MAX_PACE_MS));
	client->pace_ms = pace_ms;
	return client_result(client, client->phase != PHASE_READY || send_pace(client));
}

bool subscriptions_resume_all(struct nearcast *client)
{
	client->has_asked_for_peers = client->has_asked_for_unknown = false;
	if (client->pace_ms && !send_pace(client))
		return false;
	for (int kind = 0; kind < 2; kind++)
		for (struct subscription *each = client->subscriptions[kind]; each;
		     each = each->hh.next)
			if (!send_subscription(client, each))
				return false;
	return true;
}

static void ignore_update(void *context, const struct nearcast_update *update)
{
	(void)context, (void)update;
}

void subscriptions_mute_all(struct nearcast *client)
{
	for (int kind = 0; kind < 2; kind++)
		for (struct subscription *each = client->subscriptions[kind]; each;
		     each = each->hh.next)
			each->on_update = ignore_update;
}

void subscriptions_free_all(struct nearcast *client)
{
	for (int kind = 0; kind < 2; kind++) {
		struct subscription *subscription = client->subscriptions[kind];

		HASH_CLEAR(hh, client->subscriptions[kind]);
		for (struct subscription *next; subscription; subscription = next) {
			next = subscription->hh.next;
			subscription_free(subscription);
		}
	}
}
