/*
 * An overlay of real nodes in one process, on virtual time. The same calls give the same run.
 *
 * A message arrives after its link's delay, and an update after its sender's send cost too. No
 * message overtakes another on its link. Connecting takes no time. Bytes take none either, until
 * some site is given a rate. From then on every message is encoded, and waits its turn on each
 * uplink or downlink that has a rate.
 */
#pragma once

#include "federation/federation.h"
#include "publishing/publishing.h"
#include "source/source.h"

struct network;

/* A node in the network. It lasts as long as the network does, dead or alive. */
struct site {
	void *owner; /* the caller's */
	const char *address;
	struct node *node;
	struct source *source; /* or NULL */
	struct federation *federation;
	struct publishing *publishing;
	bool is_dead;
	bool is_frozen;
};

/* One message on its way, as the hooks see it. */
struct journey {
	const struct site *from;
	const struct site *to;
	const struct message *message;
	nanos sent;    /* when the send began */
	nanos arrival; /* as far as is known */
};

/* Only `delay` is required. Hooks may look at nodes and at the time, but must change nothing. */
struct network_hooks {
	void *context;
	/* Asked for each message, so it may vary, unless `delays_are_fixed`. */
	nanos (*delay)(void *context, const struct site *from, const struct site *to);
	void (*sent)(void *context, const struct journey *journey);
	/* Called just before the node gets the message. */
	void (*arrived)(void *context, const struct journey *journey);
	/* Called in place of `arrived` if the receiver is dead or has closed the link. */
	void (*discarded)(void *context, const struct journey *journey);
	void (*log)(void *context, const struct site *site, const char *text);
	bool delays_are_fixed;
};

struct network *network_new(const struct network_hooks *hooks);
/* Frees the nodes too, so their subscribers must have been cleared. */
void network_free(struct network *network);

struct site_options {
	struct node_options node;
	const char *name;                    /* NULL for its source's, or else its address */
	const char *address;                 /* any node that was there before must be dead */
	const char *const *join;             /* ends in NULL; or NULL */
	const struct source_options *source; /* NULL for a repository */
	const char *const *owns;
	uint32_t seed;
	bool is_behind_nat; /* nobody can dial it: the attempt meets silence */
};

/* The node starts now. */
struct site *network_add(struct network *network, const struct site_options *options, void *owner);
/* A source that joins nobody, and owns every name. */
struct site *network_add_source(struct network *network, const struct source_options *options,
                                void *owner);

/*
 * Call before doing anything at a node, such as publishing or subscribing. It tells the node the
 * time, and has its deadline read again before the network next runs.
 */
struct node *site_enter(struct site *site);

nanos network_now(const struct network *network);

/* Lets the next event happen. If there is none by `limit`, goes to that time and returns false. */
bool network_step(struct network *network, nanos limit);
void network_run_until(struct network *network, nanos time);
/*
 * Runs until nothing but heartbeats and load reports has been in flight for `pause`, which must
 * exceed the send cost if queues are to drain. Returns false if that has not come by `limit`.
 */
bool network_run_until_quiet(struct network *network, nanos pause, nanos limit);

/* In bytes a second, for all that the site sends, or gets; 0 for no limit. Its node is not told. */
void site_set_uplink(struct site *site, double rate);
void site_set_downlink(struct site *site, double rate);

/* The node stops for good. Its peers see their links close, after what it had already sent. */
void site_kill(struct site *site);
/* A frozen node gets no message and no timer until it thaws. Its links stay open. */
void site_set_frozen(struct site *site, bool is_frozen);

/*
 * Partitions are silent, and what they hold up arrives when they heal, as with TCP. Sites on
 * different sides cannot reach each other. All begin on side 0.
 */
void site_set_side(struct site *site, unsigned side);
/* A deaf site gets nothing from `to`, which still gets what the site sends. */
void site_set_deaf(struct site *site, struct site *to, bool is_deaf);
/* Partitions one pair, in both directions. */
void site_set_cut(struct site *a, struct site *b, bool is_cut);

/*
 * Resets the connections between two sites. What is on its way is lost, and each end finds out
 * after the link's delay.
 */
void site_reset_links(struct site *a, struct site *b);

/* Back-pressure: while it lasts, each send from `from` to `to` tells the sender to hold back. */
void site_set_choked(struct site *from, struct site *to, bool is_choked);
