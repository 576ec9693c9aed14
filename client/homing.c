#include "client/homing.h"

#include "base/resp.h"
#include "client/failover.h"

/* The caller's loop watches only one socket, so the probe's is polled this often. */
enum { LOOK_INTERVAL_MS = 20 };

enum { FIRST_PAUSE_MS = 1000, LONGEST_PAUSE_MS = 4000 };

enum { ANSWER_TO_HELLO, ANSWER_TO_FAILOVER, ANSWER_TO_PEERS, PROBE_ANSWERS };

/*
 * Whether the client should move to a node that it prefers. A publisher stays, as its holds belong
 * to its connection. So does a reader of every sample, which would miss some in a move.
 */
static bool is_away(const struct nearcast *client)
{
	return client->phase == PHASE_READY && server_list_preferred(&client->servers) > 0 &&
	       client->published == 0 && !client->has_taken_repeats &&
	       (client->subscriptions[0] || client->subscriptions[1]);
}

/* The place of the next listed node that is not known to be related, or `listed`. */
static size_t next_to_survey(const struct nearcast *client)
{
	const struct server_list *servers = &client->servers;
	size_t place = client->homing.surveyed;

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

static bool is_probing(const struct homing *homing)
{
	return homing->give_up_at_ms != 0;
}

/* The pause is random, so that a node's clients do not all come back at once. */
static void end_probe(struct nearcast *client, int64_t now_ms)
{
	struct homing *homing = &client->homing;

	tcp_stream_close(&homing->probe);
	homing->give_up_at_ms = 0;
	homing->next_at_ms =
		now_ms + homing->pause_ms +
		(int64_t)server_list_random(&client->servers, (size_t)homing->pause_ms);
	if (homing->pause_ms < LONGEST_PAUSE_MS)
		homing->pause_ms += FIRST_PAUSE_MS / 2;
}

void homing_reset(struct nearcast *client, int64_t now_ms)
{
	client->homing.pause_ms = FIRST_PAUSE_MS;
	client->homing.probes = 0;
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
	struct homing *homing = &client->homing;
	struct failure ignored;

	homing->is_survey = !is_away(client);
	homing->place = homing->is_survey
	                        ? next_to_survey(client)
	                        : homing->probes++ % server_list_preferred(&client->servers);
	if (homing->is_survey)
		homing->surveyed = homing->place + 1;
	homing->answers = 0;
	homing->give_up_at_ms = now_ms + client->timeout_ms;
	return tcp_stream_open(&homing->probe, client->servers.entries[homing->place].address.text,
	                       &ignored) &&
	       put_command(&homing->probe.output, hello) &&
	       put_command(&homing->probe.output, (const char *const[]){FAILOVER_WORDS, NULL}) &&
	       (homing->is_survey ||
	        put_command(&homing->probe.output, (const char *const[]){"PEERS", NULL}));
}

/* A repository that has started, but has not yet joined its overlay, could only give NaN. */
static bool says_ready(const char *status)
{
	static const char key[] = "\"ready\":";
	const char *found = strstr(status, key);

	return found && found[strlen(key) + strspn(found + strlen(key), " ")] == 't';
}

/* These two return false if the node is of no use yet, or a survey has its answer. */
static bool take_probes_answer(struct nearcast *client, const struct answer *answer)
{
	struct homing *homing = &client->homing;

	switch (homing->answers++) {
	case ANSWER_TO_HELLO:
		return answer->type != ANSWER_ERROR;
	case ANSWER_TO_FAILOVER:
		return failover_is_related(client, homing->place, answer) && !homing->is_survey;
	default:
		return answer->type != ANSWER_ERROR && says_ready(answer->parts[0].bytes);
	}
}

static bool continue_probe(struct nearcast *client)
{
	struct homing *homing = &client->homing;
	struct buffer *input = &homing->probe.input;
	struct failure ignored;
	struct answer answer;

	if (!tcp_stream_receive(&homing->probe, &ignored) ||
	    !tcp_stream_send(&homing->probe, &ignored))
		return false;
	for (ssize_t size; (size = answer_parse(&answer, input->start, buffer_length(input)));) {
		if (size < 0 ||
		    (answer.type != ANSWER_PUSH && !take_probes_answer(client, &answer)))
			return false;
		buffer_skip(input, (size_t)size);
	}
	return true;
}

static bool move(struct nearcast *client, int64_t now_ms)
{
	struct homing *homing = &client->homing;
	struct tcp_stream old = client->stream;

	watcher_drop_socket(&client->watcher);
	client->stream = homing->probe;
	homing->probe = old;
	client->node = server_list_choose(&client->servers, homing->place);
	homing_reset(client, now_ms);
	return failover_finish_move(client, "which is ready");
}

static bool has_work(const struct nearcast *client)
{
	return is_away(client) || is_probing(&client->homing) || has_nodes_to_survey(client);
}

bool homing_advance(struct nearcast *client, int64_t now_ms)
{
	struct homing *homing = &client->homing;

	if (now_ms < homing->next_at_ms || !has_work(client))
		return true;
	homing->next_at_ms = now_ms + LOOK_INTERVAL_MS;
	if ((!is_probing(homing) && !begin_probe(client, now_ms)) ||
	    (!homing->is_survey && !is_away(client)) || !continue_probe(client) ||
	    now_ms >= homing->give_up_at_ms) {
		end_probe(client, now_ms);
		return true;
	}
	/* A command that the old node has yet to answer would be lost in the move. */
	return homing->answers < PROBE_ANSWERS || !STAILQ_EMPTY(&client->requests) ||
	       client->confirm_by_ms || move(client, now_ms);
}

int64_t homing_deadline_ms(const struct nearcast *client)
{
	return has_work(client) ? client->homing.next_at_ms : INT64_MAX;
}
