/*
 * What two nodes say to each other in one overlay, in order, over the trunk between them. A
 * repository's link to the source outlives its trunk: while it is broken, all that it should send
 * waits, and a new link mends it.
 */
#pragma once

#include "core/link/send_log.h"
#include "core/link/trunk.h"

#define LONGEST_HANDSHAKE (8 * SECOND)
#define LATEST_RETRY (500 * MILLISECOND)

/*
 * After so many failures in a row, a node is taken to be away for long, and is dialled less often.
 */
enum { EAGER_DIALS = 16 };

/* What a link expects to hear, and so when it finds its trunk silent. */
enum link_liveness {
	LINK_HEARTBEATS,
	LINK_ANSWERS, /* the other end speaks only when it is asked to */
	LINK_PASSIVE, /* it relies on the trunk's other links, if any */
};

struct link {
	struct node *node;
	struct membership *membership;
	struct trunk *trunk; /* while it is broken, one of its own with no transport */
	guint lane;
	struct opening *opening; /* until the other end has answered; see link_open_again() */
	nanos opened_at;
	nanos stale_after; /* the dependent's, which sets how often heartbeats go */
	enum link_liveness liveness;
	struct dependent *dependent; /* if the other end may draw on this one */
	void (*close_dependent)(struct dependent *dependent); /* which leads to link_free() */
	void *peer; /* the membership's record of the other end, if it keeps one */
	TAILQ_ENTRY(link) entry;
	TAILQ_ENTRY(link) on_trunk;

	bool can_be_mended;
	struct send_log send_log;
	uint64_t taken;     /* of the other end's messages, as its send log counts them */
	uint64_t receipted; /* the last such count that it was told */
	guint pending_at_break;

	GQueue pending; /* messages that wait for room, in order; never news of an item */
	struct job freeing;
	uint64_t sent; /* in bytes */
};

/* Opens a link on the trunk to that node, which it dials if need be. Sends may follow at once. */
struct link *link_connect(struct membership *membership, const struct contact *contact, void *peer);
struct link *link_open(struct membership *membership, struct trunk *trunk, void *peer);
/* Makes this end of a link that the other node has opened. */
struct link *link_accept(struct membership *membership, struct trunk *trunk, guint lane);

/*
 * Moves a link that has not been answered to the best trunk that there is now, and sends all again.
 * Two nodes may dial each other at once, or one may hang up as the other opens a link, and neither
 * is a failure. Returns false if the link has been answered, or has been moved before.
 */
bool link_open_again(struct link *link);
void link_note_answer(struct link *link);

/* The pause is random, so that nodes which lost another together do not return together. */
static inline nanos link_retry_pause(GRand *random)
{
	return g_rand_int_range(random, 20 * MILLISECOND, LATEST_RETRY);
}

/* Does not call peer_lost(). The trunk closes with its last link. */
void link_close(struct link *link);
/* For close_dependent() alone. */
void link_free(struct link *link);
/* Closes all the membership's links but `spared`, which may be NULL. */
void link_close_all(struct membership *membership, const struct link *spared);
/* Ends the link for good, as when what has come over it cannot be trusted. */
void link_fail(struct link *link, const char *cause);
/* Ends the link, unless it can be mended. */
void link_break(struct link *link, enum link_break how, const char *cause);

/* Both ends call this at the welcome. A break then calls peer_cut_off(), not peer_lost(). */
void link_allow_mending(struct link *link);
/* Tells the other end how many of its messages have been taken. */
void link_send_receipt(struct link *link);

static inline bool link_is_broken(const struct link *link)
{
	return !link->trunk->transport;
}

/* Whether a broken link has waited for too long, or has too much waiting. */
bool link_is_past_mending(const struct link *link);

/*
 * Gives the link the lane of `fresh`, which it closes, and takes back what the other end did not
 * take. It has no room until trunk_resume(). Returns the slots of the news that was lost; or NULL,
 * with nothing changed, if the other end cannot have taken that many.
 */
GArray *link_mend(struct link *link, struct link *fresh, uint64_t taken);

/* The clock of the node at the other end. It may be ahead by a third of --stale-after at most. */
static inline nanos link_other_clock(const struct link *link)
{
	return gauge_other_clock(&link->trunk->congestion.gauge, link->node->now,
	                         link->stale_after / 3);
}

/* Sends the message when there is room, after those that wait. */
void link_send(struct link *link, const struct message *message);
/* Sends the message at once, ahead of any that wait, even if there is no room. */
void link_send_now(struct link *link, const struct message *message);
/* Sends the first pending message. */
void link_send_pending(struct link *link);

/* Whether the trunk is in a stretch that this link can go on with. */
static inline bool link_is_in_stretch(const struct link *link)
{
	return trunk_is_in_stretch(link->trunk) && link->trunk->output_lane == link->lane &&
	       !link->opening;
}

/* As link_send_now(), for a MESSAGE_UPDATE. */
static inline void link_send_in_stretch(struct link *link, const struct message *message)
{
	link->node->stats.load.updates_out++;
	if (link->can_be_mended)
		send_log_add_entry(&link->send_log, (uint32_t)message->update.slot);
	link->sent += trunk_send_in_stretch(link->trunk, message);
}
