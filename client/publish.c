#include "client/publish.h"

#include "base/resp.h"
#include "client/holding.h"
#include "client/request.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Output goes out after so many values, so that the node works while the next are made. */
enum { VALUES_PER_WRITE = 2048 };

enum { SECONDS_SIZE = sizeof("9223372036.854775807") };

static bool had_effect(const struct change *change, const struct answer *answer)
{
	char first = answer->parts[0].bytes[0];

	return answer->type != ANSWER_ERROR && first != '-' &&
	       (change->kind != CHANGE_IF_NEW || first == '1');
}

static int64_t estimated_time(const struct nearcast *client, const struct change *change)
{
	return change->made_at + client->holding.clock_offset;
}

static void refuse(struct nearcast *client, const struct change *change,
                   const struct answer *answer)
{
	client_refuse_values(client, change->kind == CHANGE_DELETE ? "a deletion" : "a value",
	                     answer, client->settled);
}

/* Enters the oldest change in the ledger as unconfirmed. Returns whether it will be restored. */
static bool keep_oldest(struct nearcast *client, const struct change *change)
{
	if (change->kind == CHANGE_IF_NEW || client->holding.restores_as == HOLD_NOTHING) {
		ledger_drop(&client->ledger);
		return false;
	}
	return ledger_apply(&client->ledger, estimated_time(client, change), 0) &&
	       change->kind == CHANGE_PUBLISH && holding_covers_all(client);
}

/* The item's owner is away, so the change is treated like one in flight when the node is lost. */
static bool keep_for_owner(struct nearcast *client, const struct change *change,
                           const struct answer *answer)
{
	client->settled += change->count;
	if (!keep_oldest(client, change))
		refuse(client, change, answer);
	return true;
}

static bool change_answered(struct nearcast *client, void *subject, struct answer *answer)
{
	const struct holding *holding = &client->holding;
	struct change change;

	(void)subject;
	if (!ledger_peek(&client->ledger, &change))
		return client_not_understood(client);
	if (holding_note_owner_away(client, answer))
		return keep_for_owner(client, &change, answer);
	if (!had_effect(&change, answer) || holding->restores_as == HOLD_NOTHING)
		ledger_drop(&client->ledger);
	else if (!ledger_apply(&client->ledger,
	                       holding->history ? holding->source_time
	                                        : estimated_time(client, &change),
	                       holding->history))
		return failure_no_memory(&client->failure);
	client->settled += change.count;
	if (answer->type == ANSWER_ERROR)
		refuse(client, &change, answer);
	return true;
}

/* Enters all changes in flight as unconfirmed. Returns whether they will all be restored. */
static bool keep_unconfirmed(struct nearcast *client)
{
	bool is_whole = true;

	for (struct change change; ledger_peek(&client->ledger, &change);)
		is_whole &= keep_oldest(client, &change);
	client->settled = client->published;
	return is_whole;
}

void publish_abandon_unconfirmed(struct nearcast *client)
{
	size_t count = nearcast_unconfirmed(client);

	if (count == 0)
		return;
	failure_set(&client->loss, client->loss.result, "%s; the last %zu %s may not have arrived",
	            client->loss.text, count, count == 1 ? "value" : "values");
	if ((!keep_unconfirmed(client) || client->loss.result == NEARCAST_NO_MEMORY) &&
	    client->publishing.result == NEARCAST_OK)
		client->publishing = client->loss;
}

static bool may_change(struct nearcast *client, const struct change *change)
{
	if (change->own_time < 0)
		return failure_set(&client->failure, NEARCAST_MISUSE,
		                   "a value's time cannot be before 1970");
	if (client->phase != PHASE_READY &&
	    !(holding_covers_all(client) && change->kind == CHANGE_PUBLISH))
		return failure_set(&client->failure, NEARCAST_NOT_CONNECTED, "%s",
		                   client->losses ? client->loss.text
		                                  : "not connected yet; call nearcast_connect(), "
		                                    "or wait for NEARCAST_EVENT_CONNECTED");
	return nearcast_unconfirmed(client) + change->count <= NEARCAST_MAX_UNCONFIRMED ||
	       failure_set(&client->failure, NEARCAST_BUSY, "%zu values are still unconfirmed",
	                   nearcast_unconfirmed(client));
}

static struct span command_name(const struct change *change)
{
	if (change->kind == CHANGE_DELETE)
		return span_of("DEL");
	if (change->kind == CHANGE_IF_NEW)
		return span_of("SETNX");
	if (change->own_time)
		return span_of("MSETAT");
	return change->count > 1 ? span_of("MSET") : span_of("PUBLISH");
}

static char *put_seconds(char *out, int64_t time)
{
	char seconds[SECONDS_SIZE + 1];

	snprintf(seconds, sizeof(seconds), "%" PRIu64 ".%09" PRIu64, (uint64_t)time / SECOND,
	         (uint64_t)time % SECOND);
	return resp_put_bulk(out, span_of(seconds));
}

static inline bool send_change(struct nearcast *client, const struct change *change,
                               const struct span *texts, size_t bytes)
{
	static const struct request_kind kind = {.answered = change_answered};
	struct span name = command_name(change);
	size_t words = change->kind == CHANGE_DELETE ? 1 : 2 * change->count;
	char *out = holding_introduce(client)
	                    ? request_begin(client, &kind, NULL, words + (change->own_time ? 2 : 1),
	                                    name.length + SECONDS_SIZE + bytes)
	                    : NULL;

	if (!out)
		return false;
	out = resp_put_bulk(out, name);
	if (change->own_time)
		out = put_seconds(out, change->own_time);
	for (size_t i = 0; i < words; i++)
		out = resp_put_bulk(out, texts[i]);
	request_end(client, out);
	return true;
}

/* `texts` has an item and a value for each of the change's count. */
static inline bool make_change(struct nearcast *client, const struct change *change,
                               const struct span *texts)
{
	uint64_t writes = client->published / VALUES_PER_WRITE;
	size_t bytes = 0;

	if (!may_change(client, change))
		return false;
	for (size_t i = 0; i < 2 * (size_t)change->count; i++)
		bytes += texts[i].length;
	if (!ledger_reserve(&client->ledger, change, bytes))
		return failure_no_memory(&client->failure);
	if (client->phase == PHASE_READY && !send_change(client, change, texts, bytes))
		return false;
	ledger_add(&client->ledger, change, texts);
	client->published += change->count;
	if (client->phase != PHASE_READY)
		return keep_unconfirmed(client) || failure_no_memory(&client->failure);
	if (client->published / VALUES_PER_WRITE != writes) {
		/* No handler may run here, so a failure is left for nearcast_process() to find. */
		tcp_stream_send(&client->stream, &client->failure);
		client_wake(client);
	}
	return true;
}

static inline enum nearcast_result change_one(struct nearcast *client, enum change_kind kind,
                                              const char *item, const char *value, int64_t time)
{
	struct change change = {
		.kind = kind, .count = 1, .own_time = time, .made_at = holding_own_clock()};

	return client_result(client, make_change(client, &change,
	                                         (struct span[]){span_of(item), span_of(value)}));
}

__attribute__((flatten)) enum nearcast_result nearcast_publish(struct nearcast *client,
                                                               const char *item, const char *value)
{
	return change_one(client, CHANGE_PUBLISH, item, value, 0);
}

enum nearcast_result nearcast_publish_at(struct nearcast *client, const char *item,
                                         const char *value, int64_t time)
{
	return change_one(client, CHANGE_PUBLISH, item, value, time);
}

enum nearcast_result nearcast_publish_if_new(struct nearcast *client, const char *item,
                                             const char *value)
{
	return change_one(client, CHANGE_IF_NEW, item, value, 0);
}

enum nearcast_result nearcast_delete(struct nearcast *client, const char *item)
{
	return change_one(client, CHANGE_DELETE, item, "", 0);
}

enum nearcast_result nearcast_publish_together(struct nearcast *client,
                                               const struct nearcast_pair *pairs, size_t count,
                                               int64_t time)
{
	if (count == 0 || count > NEARCAST_MAX_TOGETHER)
		return client_result(client, failure_set(&client->failure, NEARCAST_MISUSE,
		                                         "from 1 to %d values can go together",
		                                         NEARCAST_MAX_TOGETHER));
	struct change change = {.kind = CHANGE_PUBLISH,
	                        .count = (uint32_t)count,
	                        .own_time = time,
	                        .made_at = holding_own_clock()};
	struct span *texts = malloc(2 * count * sizeof(*texts));

	if (!texts)
		return client_result(client, failure_no_memory(&client->failure));
	for (size_t i = 0; i < count; i++) {
		texts[2 * i] = span_of(pairs[i].item);
		texts[2 * i + 1] = span_of(pairs[i].value);
	}
	bool is_well = make_change(client, &change, texts);

	free(texts);
	return client_result(client, is_well);
}

size_t nearcast_unconfirmed(const struct nearcast *client)
{
	return (size_t)(client->published - client->settled);
}
