/* The event loop that drives one node, and what all of its protocols share. */
#pragma once

#include "core/link/rate_limit.h"
#include "core/node.h"
#include "net/io/access.h"
#include "net/turn_timer.h"

#include <event2/event.h>

/* The simulator's cost model, for real links. All zeros imposes nothing. */
struct imposed_costs {
	nanos send_cost;
	struct rate_limit uplink;                                        /* which all links share */
	nanos (*delay)(void *context, const char *from, const char *to); /* by the nodes' names */
	void *context;
};

struct server {
	struct event_base *events;
	struct access access;
	struct tls *tls; /* NULL for plain TCP */
	nanos now;       /* monotonic, as the node was last told */
	nanos started;
	struct turn_timer turns;

	/* Set before it runs, by whoever makes the node. The strings are borrowed. */
	struct node *node;
	struct source *source; /* NULL at a repository */
	struct federation *federation;
	struct replica *replica; /* NULL unless the source is one; see server_set_replica() */
	bool is_saying_farewell; /* it is stopping, and its clients should go to the leader */
	const char *name;
	const char *address;      /* where others reach it */
	const char *const *seeds; /* that --join names, ending in NULL; or NULL */
	struct imposed_costs imposed;
	struct memory_gauge *memory; /* NULL if there is no limit */
	bool mirrors;                /* RESP clients get every value that reaches the node */
	void (*log)(const char *text);

	bool stops_if_refused; /* the caller reports a refusal, so the node logs none */

	struct publishing *publishing; /* from server_start() */

	/* Private. */
	char *link_refusal;
	struct connections *connections;
	GSList *listeners; /* which add and remove themselves */
	struct event *alarm;
	nanos alarm_time;
};

/* Takes over the access and the TLS, which may be NULL. */
struct server *server_new(struct access access, struct tls *tls);
/* Call once the node has been made. */
void server_start(struct server *server);
/*
 * Takes over another access and TLS. Connections whose tokens are no longer taken end; the rest go
 * on with the certificate that they began with.
 */
void server_reload(struct server *server, struct access access, struct tls *tls);
/* Closes every connection, then frees the node. */
void server_free(struct server *server);

/* Tells a node that is about to be made of the costs that are imposed on it. */
static inline void server_announce_costs(const struct server *server, struct node_options *options)
{
	options->send_cost = server->imposed.send_cost;
	options->bandwidth = rate_lower(options->bandwidth, server->imposed.uplink.rate);
}

/* From now on, output waits until the replica releases it. */
void server_set_replica(struct server *server, struct replica *replica);
/* As interrupt() in struct replica_host. */
void server_interrupt(struct server *server);

/* Call when the roster has changed, and after setting `is_saying_farewell`. */
void server_tell_of_replicas(struct server *server);
/* "source", "standby" or "repository". */
const char *server_role(const struct server *server);
bool server_has_clients(const struct server *server);
/* Whether any client that has been sent away may yet have to read its last output. */
bool server_has_ending_clients(const struct server *server);

/* Waits for something to happen, deals with it, runs the node's timers, and writes all output. */
void server_turn(struct server *server);

/* Tells the node the time. Connections do so by themselves; any other event's callback must. */
void server_update_time(struct server *server);

/* The monotonic time, read afresh. */
nanos server_clock(void);

/* A line for the operator. */
void server_log(const struct server *server, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Why this node has been turned away, if waiting is not likely to help; or NULL. */
const char *server_refusal(const struct server *server);

size_t server_connection_count(const struct server *server);

static inline struct timeval timeval_from_nanos(nanos duration)
{
	nanos microseconds = (MAX(duration, 0) + MICROSECOND - 1) / MICROSECOND;

	return (struct timeval){microseconds / 1000000, microseconds % 1000000};
}
