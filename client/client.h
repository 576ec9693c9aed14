/*
 * A client's state, and what the files above it share. Whatever returns false has set the client's
 * `failure`. Each file uses only those before it:
 *
 *   failure, answer, ledger, server_list, tcp_stream, watcher   parts that know of no client
 *   client, request                                             its state, and its commands
 *   subscriptions, updates, holding, publish, failover, homing  what it does with a node
 *   token                                                       renewing it, and its end
 *   session, blocking, nearcast                                 how it is driven, made and freed
 */
#pragma once

#include "client/answer.h"
#include "client/ledger.h"
#include "client/server_list.h"
#include "client/tcp_stream.h"
#include "client/watcher.h"

#include <sys/queue.h>
#include <time.h>

enum phase {
	PHASE_PAUSED, /* before an attempt to connect */
	PHASE_GREETING,
	PHASE_READY,
};

/* Each holds more than those before it. */
enum hold { HOLD_NOTHING, HOLD_AS_SOURCE_SAYS, HOLD_STREAMED, HOLD_ALL };

/* What client/holding.h keeps. */
struct holding {
	uint64_t identity; /* 0 until the client first publishes, or asks to hold all */
	pid_t process;     /* that did so */
	enum hold wanted;
	enum hold restores_as; /* more than is wanted, until the source has confirmed the release */
	bool keeps_alive;
	int64_t clock_offset; /* the source's clock, less holding_own_clock() */

	/* Of the present connection. */
	bool is_introduced;
	bool lacks_values; /* the ledger has some that no owner has confirmed */
	bool awaits_owner; /* the node could not reach one, and has not said since that it is back
	                    */
	unsigned unanswered_modes;
	unsigned unanswered_restores;
	uint64_t history; /* these two are of the commands that are now being answered, or 0 */
	int64_t source_time;
	int64_t ping_interval_ms; /* or 0 */
	int64_t ping_at_ms;
};

/* What client/failover.h keeps. */
struct failover {
	char *lineages;           /* of the latest node that named any; or NULL */
	struct address_text node; /* that one */
	bool has_replicas;        /* the present node is a source with another to take its place */

	/* After a farewell. */
	bool is_leaving;
	bool is_drained; /* the node owes no more answers */
	struct address_text successor;
	struct buffer postponed; /* commands for that one */
};

/* What client/homing.h keeps. */
struct homing {
	struct tcp_stream probe;
	size_t place;   /* in the list, of the node that is probed */
	bool is_survey; /* the client will not move there */
	unsigned probes;
	unsigned answers;
	int pause_ms;          /* the least before the next probe */
	int64_t next_at_ms;    /* of the next probe, or the next look at this one */
	int64_t give_up_at_ms; /* 0 unless a probe is under way */
	size_t surveyed;       /* the listed nodes of which it has asked whether they are related */
};

struct nearcast {
	char *token;
	nearcast_token_source *token_source; /* or NULL */
	void *token_context;
	int64_t token_due_ms; /* when that is next asked */
	bool only_listed;
	int timeout_ms;
	int pace_ms;
	nearcast_event_handler *on_event;
	void *context;

	struct server_list servers;
	struct address_text node;
	struct tcp_stream stream;
	struct watcher watcher;
	struct homing homing;
	struct failover failover;
	enum phase phase;
	int64_t deadline_ms;   /* for the next attempt, the next ping, or giving the node up */
	int64_t confirm_by_ms; /* after a move, when values that were not sent again go NaN; or 0 */
	bool is_pinging;
	bool has_asked_for_unknown; /* the present node, by CLIENT UNKNOWN */
	bool has_asked_status;
	bool has_told_of_token;   /* that a node refuses it, since the client last had a node */
	unsigned failed_attempts; /* since the client last had a node */
	uint64_t losses;          /* of a node, or of an attempt to reach one */
	uint64_t moves;           /* after a farewell */
	struct failure loss;      /* the latest of them */

	STAILQ_HEAD(, request) requests;
	struct request *last_request;
	struct subscription *subscriptions[2]; /* of items, and of patterns */
	bool has_taken_repeats; /* it has subscribed to a channel that ends in @all */
	unsigned restarts;      /* of the source, as far as its sequences have shown them */

	uint64_t published;
	uint64_t settled;          /* values that were confirmed, refused or given up */
	struct failure publishing; /* the first refusal or loss since the last flush */
	struct ledger ledger;
	struct holding holding;
	char *kept; /* what a blocking call returned */
	bool is_processing;
	struct failure failure;
};

enum { NANOS_PER_MS = 1000000 };

/* In nanoseconds. */
static inline int64_t client_clock(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (int64_t)time.tv_sec * 1000 * NANOS_PER_MS + time.tv_nsec;
}

static inline int64_t client_now_ms(void)
{
	return client_clock(CLOCK_MONOTONIC) / NANOS_PER_MS;
}

/* Output waits. An attached client sends it in one write, later in this turn of the loop. */
void client_wake(struct nearcast *client);
void client_report(struct nearcast *client, enum nearcast_event_kind kind,
                   const struct failure *words);
enum nearcast_result client_result(const struct nearcast *client, bool is_well);
/* Sets `failure` to say that the node answered `subject` with an error. */
bool client_note_refusal(struct failure *failure, const char *node, const char *subject,
                         const struct answer *answer);
/* Reports that, and keeps it for the next flush. `ordinal` is as in struct nearcast_event. */
void client_refuse_values(struct nearcast *client, const char *subject, const struct answer *answer,
                          uint64_t ordinal);
bool client_not_understood(struct nearcast *client);
bool client_is_outside_handler(struct nearcast *client);
