/*
 * A node, as whatever drives it sees it: net/ with sockets, lab/ with virtual time. It opens no
 * socket and reads no clock. Messages and the time go in; messages and a deadline come out.
 *
 * source_new() and repository_new() make one. core/clients/subscriber.h attaches clients to it.
 */
#pragma once

#include "core/protocol/message.h"

struct node;

/* One end of a connection between two nodes. The node owns it. */
struct link;

/*
 * A `transport` is the host's own handle for a link. These are called from within the node, and
 * must not call back into it.
 */
struct node_host {
	void *context;
	/*
	 * Starts to connect. Sends may follow at once. Failure comes later, by link_closed(). A
	 * source never connects.
	 */
	void *(*connect)(void *context, struct link *link, const char *address);
	/* Always takes the message. Returning false holds updates back until link_resume(). */
	bool (*send)(void *transport, const struct message *message);
	/* The node is done with the link, which is gone. What was sent should still be written. */
	void (*close)(void *transport);
	/* A line for the operator. May be NULL. */
	void (*log)(void *context, const char *text);
};

enum tagging { TAGGING_REPOSITORY, TAGGING_SOURCE };

/* The order in which waiting updates go to dependents. */
enum queue_order { QUEUE_WEIGHTED, QUEUE_FIFO, QUEUE_IN_PLACE, QUEUE_LINECUTTING };

/* What becomes of updates that a node cannot send in time. The last two are for comparison. */
enum shedding { SHEDDING_CHEAPEST, SHEDDING_RANDOM, SHEDDING_NONE };

struct node_options {
	unsigned degree;
	enum queue_order queue;
	enum shedding shedding;
	nanos stale_after; /* 0 means 2s at a source, and the source's at a repository */
	/*
	 * If not 0, the node starts one MESSAGE_UPDATE in this time at most, and the host is to add
	 * it to the update's journey. That pace, and not back-pressure, then limits the updates.
	 */
	nanos send_cost;
	bool without_heartbeats; /* for simulations in which nothing fails */
	bool naive_filter;       /* ignore the node's own error, to show what is then missed */
};

struct node_stats {
	struct load load;
	uint64_t items;
	uint64_t dependents;
	uint64_t most_dependents; /* at any one time */
	uint64_t unvouched; /* subscriptions that wait for a tighter bound, or have gone NaN */
	uint64_t control_out;
	uint64_t checks;   /* of an update against a dependent's or a tag's tolerance */
	uint64_t replaced; /* updates that a newer one overtook while they waited */
	uint64_t shed;     /* updates held back to relieve an overloaded node */
	uint64_t moves;    /* of an item from a working provider to another */
	uint64_t repairs;  /* of an item whose provider was lost */
	/* Summed over updates_out: the time from becoming due to being sent. */
	nanos staleness;
};

/* Closes its links. Every subscriber must have been cleared. */
void node_free(struct node *node);

/* Call before anything else that happens at a new time. `now` is monotonic and positive. */
void node_set_time(struct node *node, nanos now, nanos since_1970);

/* When node_run_timers() is next needed, or NEVER. Any call into the node may change it. */
nanos node_deadline(const struct node *node);
void node_run_timers(struct node *node);

/* Tells a node with no imposed send cost what one write to a dependent has been taking. */
void node_measured_send_cost(struct node *node, nanos cost);

struct node_stats node_stats(const struct node *node);

/* Its own setting, or else the source's. */
nanos node_stale_after(const struct node *node);

/* Whether it has joined, as a source always has. */
bool node_is_ready(const struct node *node);

/* Visits the node's items in no order, until `visit` returns false. */
void node_each_item(const struct node *node,
                    bool (*visit)(void *context, struct span name, const struct reading *reading,
                                  bool is_vouched),
                    void *context);

/* Another node has connected, and has the right to join. */
struct link *link_accept(struct node *node, void *transport);

/* These two may close any link, this one included. */
void link_receive(struct link *link, const struct message *message);
void link_resume(struct link *link);

/* The transport has failed, and the host frees it. The link is gone after this. */
void link_closed(struct link *link, const char *cause);
