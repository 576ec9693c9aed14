/*
 * A client's state, and the helpers that the library's files share. A function that returns false
 * has set the client's `failure`. Each file uses only those before it in this list:
 *
 *   failure, answer, ledger, server_list, tcp_stream, watcher     parts that know of no client
 *   client, request                                               its state, and its commands
 *   subscriptions, updates, holding, publish, failover, failback  what it does with a node
 *   token                                                         renewing its token
 *   drive, blocking, nearcast                                     how it is driven, made and freed
 *
 * The library cannot use GLib, so an unused parameter is cast to void.
 */
#pragma once

#include "base/nanos.h"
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

/* In order, from the mode that holds the least to the one that holds the most. */
enum hold { HOLD_NOTHING, HOLD_AS_SOURCE_SAYS, HOLD_STREAMED, HOLD_ALL };

/* The state of client/holding.c. */
struct holding {
	uint64_t identity; /* 0 until the client first publishes, or asks to hold all */
	pid_t process;     /* the process that chose the identity */
	enum hold wanted;
	enum hold restores_as; /* stays above `wanted` until the source has confirmed a release */
	bool keeps_alive;
	nanos clock_offset; /* the source's clock minus holding_own_clock() */

	/* The rest describes the present connection. */
	bool is_introduced; /* CLIENT PUBLISHER has been sent */
	bool lacks_values;  /* the ledger has values that no owner has confirmed */
	bool awaits_owner;  /* the node has lost an owner, and has not yet said that it is back */
	unsigned unanswered_modes;
	unsigned unanswered_restores;
	/* From the latest "clock" push, which applies to the answers that follow it; or 0. */
	uint64_t history; /* changes when the source loses its items, as in a fresh start */
	nanos source_time;
	int64_t ping_interval_ms; /* 0 if the source expects no pings */
	int64_t ping_at_ms;
};

/* The state of client/failover.c. */
struct failover {
	char *lineages;           /* from the latest node that named any; or NULL */
	struct address_text node; /* the node that named them */
	bool has_replicas;        /* the present node is a source with another to take its place */

	/* The rest is set after a farewell, by which a node says that it is stopping. */
	bool is_leaving;
	bool is_drained; /* the node owes no more answers */
	struct address_text successor;
	struct buffer postponed; /* commands that wait to be sent to the successor */
};

/* The state of client/failback.c. */
struct failback {
	struct tcp_stream probe; /* the second connection, on which another node is tried */
	size_t place;            /* of the probed node, in the server list */
	bool is_survey;          /* the probe only asks whether the node is related */
	unsigned probes;         /* since the last reset, so that the nodes are tried in turn */
	unsigned answers;        /* to the present probe */
	int pause_ms;            /* the shortest wait before the next probe */
	int64_t next_at_ms;      /* when the next probe starts, or the present one is polled */
	int64_t give_up_at_ms;   /* 0 unless a probe is under way */
	size_t surveyed;         /* the listed nodes before this place need no survey */
};

struct nearcast {
	char *token;
	nearcast_token_source *token_source; /* or NULL */
	void *token_context;
	int64_t token_due_ms; /* when token_source is next called */
	bool only_listed;
	int timeout_ms;
	int pace_ms;
	nearcast_event_handler *on_event;
	void *context;

	struct server_list servers;
	struct address_text node;
	struct tcp_stream stream;
	struct watcher watcher;
	struct failback failback;
	struct failover failover;
	enum phase phase;
	int64_t deadline_ms;   /* for the next attempt, the next ping, or giving the node up */
	int64_t confirm_by_ms; /* when values that a new node has not sent go NaN; or 0 */
	bool is_pinging;
	bool has_asked_for_unknown; /* CLIENT UNKNOWN has been sent to the present node */
	bool has_asked_for_peers;   /* PEERS has been sent to the present node */
	bool has_reported_token;    /* a refused token, since the client last had a node */
	unsigned failed_attempts;   /* since the client last had a node */
	uint64_t losses;            /* counts lost nodes and failed attempts */
	uint64_t moves;             /* counts changes of node that had no loss */
	struct failure loss;        /* the cause of the latest loss */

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
	char *kept; /* the text that the latest blocking call returned */
	bool is_processing;
	struct failure failure;
};

static inline nanos client_clock(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * SECOND + time.tv_nsec;
}

static inline int64_t client_now_ms(void)
{
	return client_clock(CLOCK_MONOTONIC) / MILLISECOND;
}

/* Has an attached client send its waiting output in one write, later in this turn of the loop. */
void client_wake(struct nearcast *client);

/* These two call the program's event handler. */
void client_report(struct nearcast *client, enum nearcast_event_kind kind,
                   const struct failure *cause);
void client_reportf(struct nearcast *client, enum nearcast_event_kind kind,
                    enum nearcast_result result, const char *format, ...)
	__attribute__((format(printf, 4, 5)));

/* What a public call returns: NEARCAST_OK, or else the result of the client's failure. */
enum nearcast_result client_result(const struct nearcast *client, bool is_well);

/* Sets `failure` to say that the node answered `subject` with an error. */
void client_note_refusal(const struct nearcast *client, struct failure *failure,
                         const char *subject, const struct answer *answer);
/* Reports refused values, and fails the next flush. `ordinal` is as in struct nearcast_event. */
void client_refuse_values(struct nearcast *client, const char *subject, const struct answer *answer,
                          uint64_t ordinal);

/* Fails because the node has broken the protocol. */
bool client_not_understood(struct nearcast *client);
/* Fails if it is called from one of the client's handlers. */
bool client_check_outside_handler(struct nearcast *client);
