/* Drives a client: connects to a node, greets it, reads from it, and moves on if it is lost. */
#include "client/failback.h"
#include "client/failover.h"
#include "client/holding.h"
#include "client/publish.h"
#include "client/request.h"
#include "client/subscriptions.h"
#include "client/token.h"
#include "client/updates.h"

#include <string.h>

/* A standby takes over sooner than this, so its readers need not see NaN meanwhile. */
enum { TAKEOVER_MS = 1000 };

static bool greeting_answered(struct nearcast *client, void *subject, struct answer *answer)
{
	(void)subject;
	if (answer->type == ANSWER_ERROR)
		return failure_set(&client->failure, NEARCAST_FORBIDDEN, "it said: %s",
		                   answer->parts[0].bytes);
	if (!subscriptions_resume_all(client) || !holding_resume(client))
		return false;
	client->phase = PHASE_READY;
	client->failed_attempts = 0;
	client->has_reported_token = false;
	failback_reset(client, client_now_ms());
	client_reportf(client, NEARCAST_EVENT_CONNECTED, NEARCAST_OK, "connected to %s",
	               client->node.text);
	return true;
}

static bool begin_attempt(struct nearcast *client)
{
	static const struct request_kind greeting = {.answered = greeting_answered};

	request_abandon_all(client);
	if (!token_refresh(client, true))
		return false;
	client->node = server_list_next(&client->servers);
	client->phase = PHASE_GREETING;
	client->stream.has_activity = true;
	return tcp_stream_open(&client->stream, client->node.text, &client->failure) &&
	       request_send_hello(client) && failover_ask(client) &&
	       request_send(client, &greeting, NULL, REQUEST_WORDS("CLIENT", "STAMPS", "ON"));
}

static inline bool is_push(const struct answer *answer, const char *kind)
{
	return answer->type == ANSWER_PUSH && span_equals(answer->parts[0], span_of(kind));
}

static bool take_answer(struct nearcast *client, struct answer *answer)
{
	if (is_push(answer, "message"))
		return updates_take_message(client, answer, false);
	if (is_push(answer, "pmessage"))
		return updates_take_message(client, answer, true);
	if (is_push(answer, "unknown"))
		return updates_take_unknown(client, answer);
	if (is_push(answer, "clock"))
		return holding_take_clock(client, answer);
	if (is_push(answer, "restore"))
		return holding_take_restore(client);
	if (is_push(answer, "unheld"))
		return holding_take_unheld(client, answer);
	if (is_push(answer, "replicas"))
		return failover_take_replicas(client, answer);
	if (is_push(answer, "farewell"))
		return failover_take_farewell(client, answer);
	return !token_ends_connection(client, answer) && request_answer(client, answer);
}

static bool take_input(struct nearcast *client)
{
	struct buffer *input = &client->stream.input;
	char *next = input->start;
	struct answer answer;

	for (ssize_t size; (size = answer_parse(&answer, next, (size_t)(input->end - next)));
	     next += size) {
		if (size < 0)
			return client_not_understood(client);
		if (!take_answer(client, &answer))
			return false;
	}
	buffer_skip(input, (size_t)(next - input->start));
	return true;
}

/*
 * A node whose values are steady sends nothing, just as a dead one does, so a quiet node is pinged.
 * Its time to answer runs from the ping, so that a caller who was busy does not make it look dead.
 */
static bool check_silence(struct nearcast *client)
{
	static const struct request_kind ping;
	int quiet_ms = client->timeout_ms / 3;
	int64_t now = client_now_ms();

	if (client->stream.has_activity) {
		client->stream.has_activity = false;
		client->is_pinging = client->phase == PHASE_GREETING;
		client->deadline_ms = now + (client->is_pinging ? client->timeout_ms : quiet_ms);
	}
	if (now < client->deadline_ms)
		return true;
	if (client->is_pinging)
		return failure_set(&client->failure, NEARCAST_NOT_CONNECTED,
		                   "it was silent for %d ms", client->timeout_ms);
	client->is_pinging = true;
	client->deadline_ms = now + client->timeout_ms - quiet_ms;
	return request_send(client, &ping, NULL, REQUEST_WORDS("PING"));
}

/* Values stand for a short time after a change of node. Those that it has not sent then go NaN. */
static void check_confirmations(struct nearcast *client)
{
	if (!client->confirm_by_ms || client_now_ms() < client->confirm_by_ms)
		return;
	client->confirm_by_ms = 0;
	if (client->phase == PHASE_READY)
		updates_suspend_unconfirmed(client);
	else
		updates_suspend_all(client);
}

/* Does all that is due. Returns false if the node must be given up. */
static bool advance(struct nearcast *client)
{
	check_confirmations(client);
	if (client->phase == PHASE_PAUSED && client_now_ms() < client->deadline_ms)
		return true;
	if (client->phase == PHASE_PAUSED && !begin_attempt(client))
		return false;
	if (tcp_stream_is_connecting(&client->stream))
		watcher_drop_socket(&client->watcher);
	return tcp_stream_receive(&client->stream, &client->failure) && take_input(client) &&
	       failover_advance(client) && token_refresh(client, false) && check_silence(client) &&
	       holding_keep_alive(client, client_now_ms()) &&
	       failback_advance(client, client_now_ms()) &&
	       tcp_stream_send(&client->stream, &client->failure);
}

/*
 * A random pause keeps a dead node's clients from all reaching the next node at once. A client that
 * has never had a node needs none on its first pass through the listed nodes.
 */
static void pause_before_next(struct nearcast *client)
{
	bool is_starting = client->losses == client->failed_attempts &&
	                   client->failed_attempts < client->servers.listed;

	client->deadline_ms = client_now_ms();
	if (!is_starting)
		client->deadline_ms +=
			server_list_pause_ms(&client->servers, client->failed_attempts);
}

/* A node that went silent has used up the time for which its values can stand. */
static bool can_await_takeover(const struct nearcast *client)
{
	bool was_silent = client->is_pinging && client_now_ms() >= client->deadline_ms;

	return client->failover.has_replicas && !was_silent;
}

static void suspend_values(struct nearcast *client, bool awaits_takeover)
{
	if (!awaits_takeover) {
		client->confirm_by_ms = 0;
		updates_suspend_all(client);
	} else if (!client->confirm_by_ms) {
		client->confirm_by_ms = client_now_ms() + TAKEOVER_MS;
	}
	updates_suspend_repeats(client);
}

static void give_node_up(struct nearcast *client)
{
	bool was_ready = client->phase == PHASE_READY;
	bool awaits_takeover = can_await_takeover(client);

	failure_set(&client->loss, client->failure.result, "%s %s: %s",
	            was_ready ? "lost" : "cannot connect to", client->node.text,
	            client->failure.text);
	watcher_drop_socket(&client->watcher);
	tcp_stream_close(&client->stream);
	failback_reset(client, client_now_ms());
	request_abandon_all(client);
	client->phase = PHASE_PAUSED;
	client->losses++;
	client->failed_attempts += !was_ready;
	pause_before_next(client);
	publish_abandon_unconfirmed(client);
	if (was_ready) {
		client_report(client, NEARCAST_EVENT_DISCONNECTED, &client->loss);
		suspend_values(client, awaits_takeover);
	} else if (client->failed_attempts == client->servers.count) {
		client_report(client, NEARCAST_EVENT_UNREACHABLE, &client->loss);
	} else if (client->loss.result == NEARCAST_FORBIDDEN && !client->has_reported_token) {
		client_report(client, NEARCAST_EVENT_TOKEN_REFUSED, &client->loss);
	}
	client->has_reported_token |= client->loss.result == NEARCAST_FORBIDDEN;
	client->failure = client->loss;
}

enum nearcast_result nearcast_process(struct nearcast *client)
{
	if (!client_check_outside_handler(client))
		return client->failure.result;
	client->is_processing = true;
	bool is_well = advance(client);

	if (!is_well)
		give_node_up(client);
	client->is_processing = false;
	if (client->watcher.timer)
		watcher_renew(&client->watcher, nearcast_interest(client));
	/* A lost node is routine, and was reported as an event. Only want of memory is an error. */
	return client_result(client, is_well || client->failure.result != NEARCAST_NO_MEMORY);
}

static int64_t next_deadline_ms(const struct nearcast *client)
{
	const int64_t deadlines[] = {
		holding_deadline_ms(client),
		failback_deadline_ms(client),
		client->confirm_by_ms ? client->confirm_by_ms : INT64_MAX,
	};
	int64_t earliest = client->deadline_ms;

	for (size_t i = 0; i < sizeof(deadlines) / sizeof(*deadlines); i++)
		if (deadlines[i] < earliest)
			earliest = deadlines[i];
	return earliest;
}

struct nearcast_interest nearcast_interest(const struct nearcast *client)
{
	int64_t remaining = next_deadline_ms(client) - client_now_ms();

	return (struct nearcast_interest){
		.descriptor = client->stream.connector.socket,
		.events = tcp_stream_events(&client->stream),
		.timeout_ms = remaining > 0 && !client->stream.has_unread ? (int)remaining : 0,
	};
}

static void on_ready(evutil_socket_t socket, short events, void *client)
{
	(void)socket, (void)events;
	nearcast_process(client);
}

enum nearcast_result nearcast_attach(struct nearcast *client, struct event_base *loop)
{
	if (!watcher_start(&client->watcher, loop, on_ready, client))
		return client_result(client, failure_no_memory(&client->failure));
	client_wake(client);
	return nearcast_keep_alive(client);
}
