#include "client/holding.h"

#include "base/resp.h"
#include "client/request.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

enum { RESTORE_NUMBERS = 5, NUMBER_SIZE = sizeof("18446744073709551615") };

nanos holding_own_clock(void)
{
	return client_clock(CLOCK_MONOTONIC_COARSE);
}

static int64_t number_in(const struct answer *answer, size_t part)
{
	return part < answer->count ? strtoll(answer->parts[part].bytes, NULL, 10) : 0;
}

/*
 * A push takes time to arrive, so each gives too low an offset, and the highest is the best. A time
 * that is estimated from it is then too early, and so cannot undo a later publish.
 */
bool holding_take_clock(struct nearcast *client, const struct answer *push)
{
	struct holding *holding = &client->holding;
	int64_t time = number_in(push, 1);
	uint64_t history = (uint64_t)number_in(push, 2);

	/* A node that has had no owner's answer yet only shows that it is alive. */
	if (time <= 0)
		return true;
	int64_t offset = time - client_clock(CLOCK_MONOTONIC);

	if (history != holding->history || offset > holding->clock_offset)
		holding->clock_offset = offset;
	holding->source_time = time;
	holding->history = history;
	return true;
}

bool holding_note_owner_away(struct nearcast *client, const struct answer *answer)
{
	struct holding *holding = &client->holding;

	if (!answer_is_error(answer, "UNAVAILABLE "))
		return false;
	if (!holding->awaits_owner && holding_covers_all(client))
		client_reportf(client, NEARCAST_EVENT_OWNER_AWAY, NEARCAST_NOT_CONNECTED,
		               "%s says: %s; keeping the latest values", client->node.text,
		               answer_error_text(answer));
	holding->awaits_owner = holding->lacks_values = true;
	return true;
}

bool holding_take_unheld(struct nearcast *client, const struct answer *push)
{
	if (push->count < 2)
		return client_not_understood(client);
	ledger_forget(&client->ledger, push->parts[1]);
	return true;
}

/* A refusal means that the token may not publish, and the first value's refusal reports that. */
static bool introduction_answered(struct nearcast *client, void *subject, struct answer *answer)
{
	struct holding *holding = &client->holding;
	int64_t interval = number_in(answer, 0);

	(void)subject;
	if (answer->type == ANSWER_ERROR)
		return true;
	holding->ping_interval_ms = interval > 0 ? interval / MILLISECOND + 1 : 0;
	holding->ping_at_ms = 0;
	return true;
}

static void become_publisher(struct nearcast *client)
{
	struct holding *holding = &client->holding;
	uint64_t bits = 0;

	if (getrandom(&bits, sizeof(bits), GRND_NONBLOCK) != sizeof(bits))
		bits = (uint64_t)client_clock(CLOCK_REALTIME) ^ (uint64_t)getpid() << 32;
	holding->identity = bits >> 1 | 1;
	holding->process = getpid();
	holding->clock_offset = client_clock(CLOCK_REALTIME) - client_clock(CLOCK_MONOTONIC);
	/* A learned node may take other tokens, and so refuse the values. */
	server_list_forget(&client->servers);
}

static bool introduce(struct nearcast *client)
{
	static const struct request_kind kind = {.answered = introduction_answered};
	struct holding *holding = &client->holding;
	char identity[NUMBER_SIZE], connection[NUMBER_SIZE];

	if (!holding->identity)
		become_publisher(client);
	snprintf(identity, sizeof(identity), "%" PRIu64, holding->identity);
	snprintf(connection, sizeof(connection), "%" PRIu64, client->losses + client->moves);
	holding->is_introduced =
		request_send(client, &kind, NULL,
	                     REQUEST_WORDS("CLIENT", "PUBLISHER", identity, connection,
	                                   holding->keeps_alive ? "PINGS" : NULL));
	return holding->is_introduced;
}

bool holding_introduce(struct nearcast *client)
{
	return client->holding.is_introduced || introduce(client);
}

static bool mode_answered(struct nearcast *client, void *subject, struct answer *answer)
{
	struct holding *holding = &client->holding;

	(void)subject;
	holding_note_owner_away(client, answer);
	if (--holding->unanswered_modes > 0 || holding->awaits_owner)
		return true;
	holding->restores_as = holding->wanted;
	if (holding->restores_as == HOLD_NOTHING)
		ledger_forget_all(&client->ledger);
	return true;
}

static bool send_mode(struct nearcast *client, enum hold mode)
{
	static const struct request_kind kind = {.answered = mode_answered};
	static const char *const words[] = {
		[HOLD_NOTHING] = "OFF", [HOLD_STREAMED] = "STREAMED", [HOLD_ALL] = "ON"};

	if (mode == HOLD_AS_SOURCE_SAYS)
		return true;
	if (!request_send(client, &kind, NULL, REQUEST_WORDS("CLIENT", "HOLD", words[mode])))
		return false;
	client->holding.unanswered_modes++;
	return true;
}

/* The source has pushed "unheld" for each entry that it did not take, so the rest are confirmed. */
static bool restore_answered(struct nearcast *client, void *subject, struct answer *answer)
{
	struct holding *holding = &client->holding;

	(void)subject;
	holding->unanswered_restores--;
	if (answer->type == ANSWER_ERROR && !holding_note_owner_away(client, answer)) {
		holding->lacks_values = true;
		if (holding_covers_all(client))
			client_refuse_values(client, "the values that were held", answer, 0);
	}
	if (holding->unanswered_restores > 0 || holding->lacks_values)
		return true;
	for (struct ledger_entry *each = client->ledger.entries; each; each = each->hh.next)
		each->history = holding->history;
	return true;
}

static char *put_entry(char *out, const struct ledger_entry *entry)
{
	const int64_t numbers[RESTORE_NUMBERS] = {entry->time, entry->published_at, entry->first_at,
	                                          entry->own_time, (int64_t)entry->history};
	char digits[NUMBER_SIZE];

	out = resp_put_bulk(resp_put_bulk(out, ledger_item(entry)), ledger_value(entry));
	for (size_t i = 0; i < RESTORE_NUMBERS; i++) {
		char *end = resp_put_digits(digits, numbers[i] > 0 ? (uint64_t)numbers[i] : 0);

		out = resp_put_bulk(out, span_between(digits, end));
	}
	return out;
}

/*
 * The first entry that does not fit in the same RESTORE as `first`, or NULL. Values that were
 * published together stay in one command.
 */
static const struct ledger_entry *end_of_batch(const struct ledger_entry *first)
{
	const struct ledger_entry *instant = first;
	const struct ledger_entry *each = first;

	for (size_t count = 0; each && count < NEARCAST_MAX_TOGETHER; count++) {
		each = each->hh.next;
		if (!each || each->instant != instant->instant)
			instant = each;
	}
	return instant;
}

static bool send_restore(struct nearcast *client, const struct ledger_entry *first,
                         const struct ledger_entry *end)
{
	static const struct request_kind kind = {.answered = restore_answered};
	const struct span name = span_of("RESTORE");
	size_t bytes = name.length;
	size_t words = 1;

	for (const struct ledger_entry *each = first; each != end; each = each->hh.next) {
		words += 2 + RESTORE_NUMBERS;
		bytes += (size_t)each->item_length + each->value_length +
		         (size_t)RESTORE_NUMBERS * NUMBER_SIZE;
	}
	char *out = request_begin(client, &kind, NULL, words, bytes);

	if (!out)
		return false;
	out = resp_put_bulk(out, name);
	for (const struct ledger_entry *each = first; each != end; each = each->hh.next)
		out = put_entry(out, each);
	request_end(client, out);
	client->holding.unanswered_restores++;
	return true;
}

static bool restore_all(struct nearcast *client)
{
	if (HASH_COUNT(client->ledger.entries) > NEARCAST_MAX_TOGETHER)
		ledger_sort(&client->ledger);
	for (const struct ledger_entry *end, *first = client->ledger.entries; first; first = end) {
		end = end_of_batch(first);
		if (!send_restore(client, first, end))
			return false;
	}
	return true;
}

/* A mode that holds less is sent after the restore, so that the values it releases are in place. */
bool holding_take_restore(struct nearcast *client)
{
	struct holding *holding = &client->holding;

	holding->awaits_owner = holding->lacks_values = false;
	return send_mode(client, holding->restores_as) && restore_all(client) &&
	       (holding->wanted == holding->restores_as || send_mode(client, holding->wanted));
}

bool holding_move(struct nearcast *client)
{
	struct holding *holding = &client->holding;

	holding->is_introduced = false;
	holding->source_time = holding->ping_interval_ms = 0;
	holding->history = 0;
	return (!holding->identity || introduce(client)) && holding_take_restore(client);
}

bool holding_resume(struct nearcast *client)
{
	client->holding.unanswered_modes = client->holding.unanswered_restores = 0;
	return holding_move(client);
}

int64_t holding_deadline_ms(const struct nearcast *client)
{
	const struct holding *holding = &client->holding;

	return client->phase == PHASE_READY && holding->ping_interval_ms ? holding->ping_at_ms
	                                                                 : INT64_MAX;
}

bool holding_keep_alive(struct nearcast *client, int64_t now_ms)
{
	static const struct request_kind ping;
	struct holding *holding = &client->holding;

	if (now_ms < holding_deadline_ms(client))
		return true;
	holding->ping_at_ms = now_ms + holding->ping_interval_ms;
	return request_send(client, &ping, NULL, REQUEST_WORDS("PING"));
}

enum nearcast_result nearcast_hold(struct nearcast *client, enum nearcast_hold what)
{
	static const enum hold modes[] = {[NEARCAST_HOLD_NOTHING] = HOLD_NOTHING,
	                                  [NEARCAST_HOLD_STREAMED] = HOLD_STREAMED,
	                                  [NEARCAST_HOLD_ALL] = HOLD_ALL};
	struct holding *holding = &client->holding;

	if ((size_t)what >= sizeof(modes) / sizeof(*modes))
		return client_result(client, failure_set(&client->failure, NEARCAST_MISUSE,
		                                         "%d is no way to hold items", (int)what));
	/* A client that holds all takes values in an outage, even before its first publish. */
	if (what == NEARCAST_HOLD_ALL && !holding->identity)
		become_publisher(client);
	if (client->phase == PHASE_READY &&
	    !((!holding->identity || holding_introduce(client)) && send_mode(client, modes[what])))
		return client->failure.result;
	holding->wanted = modes[what];
	if (holding->wanted > holding->restores_as)
		holding->restores_as = holding->wanted;
	return NEARCAST_OK;
}

enum nearcast_result nearcast_keep_alive(struct nearcast *client)
{
	client->holding.keeps_alive = true;
	return client_result(client, client->phase != PHASE_READY ||
	                                     !client->holding.is_introduced || introduce(client));
}

bool nearcast_awaits_owner(const struct nearcast *client)
{
	return client->phase == PHASE_READY && client->holding.awaits_owner;
}

bool nearcast_is_last_publisher(const struct nearcast *client, const char *item)
{
	return ledger_has(&client->ledger, span_of(item));
}

/*
 * A socket that is closed with input unread is reset, and the source might then never read the
 * QUIT. So the input is read, and thrown away, until the source closes its end.
 */
void holding_release(struct nearcast *client, int64_t end_ms)
{
	static const struct request_kind quit;
	struct tcp_stream *stream = &client->stream;

	if (client->phase != PHASE_READY ||
	    !request_send(client, &quit, NULL, REQUEST_WORDS("QUIT")))
		return;
	while (tcp_stream_send(stream, &client->failure) &&
	       tcp_stream_receive(stream, &client->failure)) {
		struct pollfd watched = {stream->connector.socket, tcp_stream_events(stream), 0};
		int64_t remaining_ms = end_ms - client_now_ms();

		buffer_skip(&stream->input, buffer_length(&stream->input));
		if (remaining_ms <= 0)
			return;
		poll(&watched, 1, stream->has_unread ? 0 : (int)remaining_ms);
	}
}
