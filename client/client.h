/*
 * A client's state, and what the files above it share. Whatever returns false has set the client's
 * `failure`. Each file uses only those before it:
 *
 *   failure, answer, server_list, tcp_stream, watcher   parts that know nothing of a client
 *   client, request                                     its state, and its commands to the node
 *   subscriptions, updates, publish                     what it does with a node
 *   session, blocking, nearcast                         how it is driven, made and freed
 */
#pragma once

#include "client/answer.h"
#include "client/server_list.h"
#include "client/tcp_stream.h"
#include "client/watcher.h"

#include <sys/queue.h>

enum phase {
	PHASE_PAUSED, /* before an attempt to connect */
	PHASE_GREETING,
	PHASE_READY,
};

struct nearcast {
	char *token;
	bool only_listed;
	int timeout_ms;
	nearcast_event_handler *on_event;
	void *context;

	struct server_list servers;
	struct address_text node;
	struct tcp_stream stream;
	struct watcher watcher;
	enum phase phase;
	int64_t deadline_ms; /* for the next attempt, the next ping, or giving the node up */
	bool is_pinging;
	bool has_asked_status;
	unsigned failed_attempts; /* since the client last had a node */
	uint64_t losses;          /* of a node, or of an attempt to reach one */
	struct failure loss;      /* the latest of them */

	STAILQ_HEAD(, request) requests;
	struct request *last_request;
	struct subscription *subscriptions[2]; /* of items, and of patterns */

	uint64_t published;
	uint64_t settled;          /* values that were confirmed, refused or given up */
	struct failure publishing; /* the first refusal or loss since the last flush */
	char *kept;                /* what a blocking call returned */
	bool is_processing;
	struct failure failure;
};

/* Output waits. An attached client sends it in one write, later in this turn of the loop. */
void client_wake(struct nearcast *client);
void client_report(struct nearcast *client, enum nearcast_event_kind kind,
                   const struct failure *words);
enum nearcast_result client_result(const struct nearcast *client, bool is_well);
/* Sets `failure` to say that the node answered `subject` with an error. */
bool client_note_refusal(struct failure *failure, const char *node, const char *subject,
                         const struct answer *answer);
bool client_not_understood(struct nearcast *client);
bool client_is_outside_handler(struct nearcast *client);
