#include "client/request.h"

#include "base/resp.h"

#include <stdlib.h>

/* Successive commands of one kind with no subject share a request, to save allocations. */
struct request {
	STAILQ_ENTRY(request) next;
	const struct request_kind *kind;
	void *subject;
	size_t unanswered;
};

static bool enqueue(struct nearcast *client, const struct request_kind *kind, void *subject)
{
	struct request *last = client->last_request;

	if (!last || last->kind != kind || subject) {
		last = malloc(sizeof(*last));
		if (!last)
			return false;
		*last = (struct request){.kind = kind, .subject = subject};
		STAILQ_INSERT_TAIL(&client->requests, last, next);
		client->last_request = last;
	}
	last->unanswered++;
	return true;
}

static struct buffer *output_of(struct nearcast *client)
{
	return client->failover.is_leaving ? &client->failover.postponed : &client->stream.output;
}

char *request_begin(struct nearcast *client, const struct request_kind *kind, void *subject,
                    size_t words, size_t bytes)
{
	struct buffer *output = output_of(client);
	size_t size = (1 + words) * RESP_MAX_FRAMING + bytes;

	if ((buffer_space(output) < size && !buffer_reserve(output, size, NULL)) ||
	    !enqueue(client, kind, subject)) {
		failure_no_memory(&client->failure);
		return NULL;
	}
	return resp_put_header(output->end, '*', words);
}

void request_end(struct nearcast *client, char *end)
{
	if (client->phase == PHASE_PAUSED)
		return;
	if (buffer_length(&client->stream.output) == 0)
		client_wake(client);
	output_of(client)->end = end;
}

bool request_send(struct nearcast *client, const struct request_kind *kind, void *subject,
                  const struct request_words *words)
{
	struct span spans[REQUEST_MAX_WORDS];
	size_t bytes = 0;
	size_t count = 0;

	for (; count < REQUEST_MAX_WORDS && words->each[count]; count++) {
		spans[count] = span_of(words->each[count]);
		bytes += spans[count].length;
	}
	char *out = request_begin(client, kind, subject, count, bytes);

	if (!out)
		return false;
	for (size_t i = 0; i < count; i++)
		out = resp_put_bulk(out, spans[i]);
	request_end(client, out);
	return true;
}

static bool hello_answered(struct nearcast *client, void *subject, struct answer *answer)
{
	(void)subject;
	if (answer->type != ANSWER_ERROR)
		return true;
	if (answer_is_error(answer, "TRYAGAIN "))
		return failure_set(&client->failure, NEARCAST_BUSY,
		                   "the node is full; try later, or another node");
	return failure_set(&client->failure, NEARCAST_FORBIDDEN, "it said: %s",
	                   answer->parts[0].bytes);
}

bool request_send_hello(struct nearcast *client)
{
	static const struct request_kind hello = {.answered = hello_answered};
	const char *token = client->token;

	return request_send(client, &hello, NULL,
	                    REQUEST_WORDS("HELLO", "3", token ? "AUTH" : NULL, "default", token));
}

bool request_put_first(struct nearcast *client, bool (*send)(struct nearcast *client))
{
	STAILQ_HEAD(, request) later = STAILQ_HEAD_INITIALIZER(later);
	struct buffer *postponed = &client->failover.postponed;

	STAILQ_CONCAT(&later, &client->requests);
	client->last_request = NULL;
	bool is_well = send(client);

	STAILQ_CONCAT(&client->requests, &later);
	client->last_request = NULL;
	if (is_well && buffer_length(postponed) > 0 &&
	    !buffer_append(&client->stream.output, postponed->start, buffer_length(postponed),
	                   NULL))
		is_well = failure_no_memory(&client->failure);
	buffer_clear(postponed, NULL);
	return is_well;
}

static void end_oldest(struct nearcast *client)
{
	struct request *request = STAILQ_FIRST(&client->requests);

	STAILQ_REMOVE_HEAD(&client->requests, next);
	if (client->last_request == request)
		client->last_request = NULL;
	if (request->kind->release)
		request->kind->release(request->subject);
	free(request);
}

bool request_answer(struct nearcast *client, struct answer *answer)
{
	struct request *request = STAILQ_FIRST(&client->requests);

	if (!request)
		return failure_set(&client->failure, NEARCAST_NOT_CONNECTED, "it said, unasked: %s",
		                   answer->parts[0].bytes);
	bool is_well = !request->kind->answered ||
	               request->kind->answered(client, request->subject, answer);

	if (--request->unanswered == 0)
		end_oldest(client);
	return is_well;
}

void request_abandon_all(struct nearcast *client)
{
	while (!STAILQ_EMPTY(&client->requests))
		end_oldest(client);
	buffer_clear(&client->failover.postponed, NULL);
	client->failover.is_leaving = client->failover.is_drained = false;
}
