#include "client/failback.h"

#include "base/resp.h"
#include "client/failover.h"

/* The caller's loop watches only one socket, so the probe's is polled this often. */
enum { POLL_INTERVAL_MS = 20 };

enum { FIRST_PAUSE_MS = 1000, LONGEST_PAUSE_MS = 4000 };

enum { ANSWER_TO_HELLO, ANSWER_TO_FAILOVER, ANSWER_TO_PEERS, PROBE_ANSWERS };

/*
 * Whether the client should move to a node that it prefers. A publisher stays, as its holds belong
 * to its connection. So does a reader of every sample, which would miss some in a move.
 */
static bool wants_to_move(const struct nearcast *client)
{
	return client->phase == PHASE_READY && server_list_preferred(&client->servers) > 0 &&
	       client->published == 0 && !client->has_taken_repeats &&
	       (client->subscriptions[0] || client->subscriptions[1]);
}

/* The place of the next listed node that is not known to be related, or the count of them all. */
static size_t next_to_survey(const struct nearcast *client)
{
	const struct server_list *servers = &client->servers;
	size_t place = client->failback.surveyed;

	while (place < servers->listed &&
	       (servers->entries[place].is_related || place == server_list_current(servers)))
		place++;
	return place;
}

static bool has_nodes_to_survey(const struct nearcast *client)
{
	return client->phase == PHASE_READY && client->failover.lineages &&
	       next_to_survey(client) < client->servers.listed;
}

static bool is_probing(const struct failback *failback)
{
	return failback->give_up_at_ms != 0;
}

/* The pause is random, so that a node's clients do not all come back at once. */
static void end_probe(struct nearcast *client, int64_t now_ms)
{
	struct failback *failback = &client->failback;

	tcp_stream_close(&failback->probe);
	failback->give_up_at_ms = 0;
	failback->next_at_ms =
		now_ms + failback->pause_ms +
		(int64_t)server_list_random(&client->servers, (size_t)failback->pause_ms);
	if (failback->pause_ms < LONGEST_PAUSE_MS)
		failback->pause_ms += FIRST_PAUSE_MS / 2;
}

void failback_reset(struct nearcast *client, int64_t now_ms)
{
	client->failback.pause_ms = FIRST_PAUSE_MS;
	client->failback.probes = 0;
	end_probe(client, now_ms);
}

static bool put_command(struct buffer *output, const char *const *words)
{
	size_t size = RESP_MAX_FRAMING;
	size_t count = 0;

	for (; words[count]; count++)
		size += RESP_MAX_FRAMING + strlen(words[count]);
	if (!buffer_reserve(output, size, NULL))
		return false;
	output->end = resp_put_header(output->end, '*', count);
	for (; *words; words++)
		output->end = resp_put_bulk(output->end, span_of(*words));
	return true;
}

static bool begin_probe(struct nearcast *client, int64_t now_ms)
{
	const char *token = client->token;
	const char *const hello[] = {"HELLO", "3", token ? "AUTH" : NULL, "default", token, NULL};
	struct failback *failback = &client->failback;
	struct failure ignored;

	failback->is_survey = !wants_to_move(client);
	failback->place = failback->is_survey
	                          ? next_to_survey(client)
	                          : failback->probes++ % server_list_preferred(&client->servers);
	if (failback->is_survey)
		failback->surveyed = failback->place + 1;
	failback->answers = 0;
	failback->give_up_at_ms = now_ms + client->timeout_ms;
	return tcp_stream_open(&failback->probe,
	                       client->servers.entries[failback->place].address.text, &ignored) &&
	       put_command(&failback->probe.output, hello) &&
	       put_command(&failback->probe.output, (const char *const[]){FAILOVER_WORDS, NULL}) &&
	       (failback->is_survey ||
	        put_command(&failback->probe.output, (const char *const[]){"PEERS", NULL}));
}

/* A repository that has started, but has not yet joined its overlay, could only give NaN. */
static bool says_ready(const char *status)
{
	static const char key[] = "\"ready\":";
	const char *found = strstr(status, key);

	return found && found[strlen(key) + strspn(found + strlen(key), " ")] == 't';
}

/* Returns false to end the probe: the node is of no use yet, or a survey has its answer. */
static bool take_probe_answer(struct nearcast *client, const struct answer *answer)
{
	struct failback *failback = &client->failback;

	switch (failback->answers++) {
	case ANSWER_TO_HELLO:
		return answer->type != ANSWER_ERROR;
	case ANSWER_TO_FAILOVER:
		return failover_is_related(client, failback->place, answer) && !failback->is_survey;
	default:
		return answer->type != ANSWER_ERROR && says_ready(answer->parts[0].bytes);
	}
}

/* Returns false if the probe is over, and the client is not to move. */
static bool continue_probe(struct nearcast *client)
{
	struct failback *failback = &client->failback;
	struct buffer *input = &failback->probe.input;
	struct failure ignored;
	struct answer answer;

	if (!tcp_stream_receive(&failback->probe, &ignored) ||
	    !tcp_stream_send(&failback->probe, &ignored))
		return false;
	for (ssize_t size; (size = answer_parse(&answer, input->start, buffer_length(input)));) {
		if (size < 0 || (answer.type != ANSWER_PUSH && !take_probe_answer(client, &answer)))
			return false;
		buffer_skip(input, (size_t)size);
	}
	return true;
}

static bool move(struct nearcast *client, int64_t now_ms)
{
	struct failback *failback = &client->failback;
	struct tcp_stream old = client->stream;

	watcher_drop_socket(&client->watcher);
	client->stream = failback->probe;
	failback->probe = old;
	client->node = server_list_choose(&client->servers, failback->place);
	failback_reset(client, now_ms);
	return failover_finish_move(client, "which is ready");
}

static bool has_work(const struct nearcast *client)
{
	return wants_to_move(client) || is_probing(&client->failback) ||
	       has_nodes_to_survey(client);
}

bool failback_advance(struct nearcast *client, int64_t now_ms)
{
	struct failback *failback = &client->failback;

	if (now_ms < failback->next_at_ms || !has_work(client))
		return true;
	failback->next_at_ms = now_ms + POLL_INTERVAL_MS;
	if ((!is_probing(failback) && !begin_probe(client, now_ms)) ||
	    (!failback->is_survey && !wants_to_move(client)) || !continue_probe(client) ||
	    now_ms >= failback->give_up_at_ms) {
		end_probe(client, now_ms);
		return true;
	}
	/* A command that the old node has yet to answer would be lost in the move. */
	return failback->answers < PROBE_ANSWERS || !STAILQ_EMPTY(&client->requests) ||
	       client->confirm_by_ms || move(client, now_ms);
}

int64_t failback_deadline_ms(const struct nearcast *client)
{
	return has_work(client) ? client->failback.next_at_ms : INT64_MAX;
}
