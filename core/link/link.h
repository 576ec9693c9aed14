/*
 * A connection between two nodes: its life, and how much it may send. A repository's link to the
 * source outlives its transport: while it is broken, all that it should send waits, and a new
 * transport mends it.
 */
#pragma once

#include "common/heap.h"
#include "core/link/congestion.h"
#include "core/link/send_log.h"
#include "core/state/node_state.h"

struct link {
	struct node *node;
	struct membership *membership;
	void *transport; /* NULL while it is broken */
	nanos heard_at;
	nanos handshake_until; /* silence is borne until then, if the transport has connected */
	nanos stale_after;     /* the dependent's, which sets how often heartbeats go */
	struct dependent *dependent; /* if the other end may draw on this one */
	void (*free_dependent)(struct dependent *dependent);
	void *peer; /* the membership's record of the other end, if it keeps one */
	TAILQ_ENTRY(link) entry;

	bool can_be_mended;
	struct send_log send_log;
	uint64_t taken;     /* of the other end's messages, as its send log counts them */
	uint64_t receipted; /* the last such count that it was told */
	guint pending_at_break;

	struct congestion congestion;
	bool queues_alone;    /* its last queue was one that the other links did not see */
	uint64_t rivals;      /* the dependents that shared that queue otherwise */
	bool is_full;         /* the transport takes no more for now */
	bool holds_input;     /* the host has been asked to wait for it */
	uint64_t packet_turn; /* the node's turn in which it last sent */
	size_t packet_size;   /* of what it sent then */
	size_t packet_limit;
	uint64_t received;
	GQueue pending; /* messages that wait for room, in order; never news of an item */

	struct heap_entry waking; /* these two are in the uplink's heaps */
	struct heap_entry ready;
	unsigned urgent_sends; /* since the last of its background work */
};

/* What all the links of a node share. */
struct uplink {
	struct rate_limit limit; /* --bandwidth */
	uint64_t turn;           /* what a link sends in one turn goes in one write */
	struct heap waking;      /* links with something to send, by when they will have room */
	struct heap ready;       /* those that have room, by the urgency of what they have */

	/* As core/link/uplink.h measures it. */
	double rate;
	double latest_sample;
	nanos measured_at;
	nanos ignores_until;
	nanos distrust;
	uint64_t sharers; /* the dependents that were last found to share it */
	double share;     /* what each of them got */
	nanos shared_at;
	nanos clear_at;       /* when a mark was sent that met no queue */
	uint64_t clear_bytes; /* that the node had sent until then */
};

struct link *link_connect(struct membership *membership, const char *address, void *peer);

/* Does not call peer_lost(). */
void link_close(struct link *link);
/* `spared` may be NULL. */
void link_close_all(struct membership *membership, const struct link *spared);

void link_break_silent(struct node *node);

/* Both ends call it at the welcome. From then on a break calls peer_cut_off(), not peer_lost(). */
void link_allow_mending(struct link *link);
void link_count_taken(struct link *link, const struct message *message);

static inline bool link_is_broken(const struct link *link)
{
	return !link->transport;
}

/* Whether a broken link has waited for too long, or has too much waiting. */
bool link_is_past_mending(const struct link *link);

/*
 * Gives the link the transport of `fresh`, which it closes, and takes back what the other end did
 * not take. It has no room until link_resume(). Returns the slots of the news that was lost; or
 * NULL, with nothing changed, if the other end cannot have taken that many.
 */
GArray *link_mend(struct link *link, struct link *fresh, uint64_t taken);

/* The node itself was stalled for so long, which must not count as its peers' silence. */
void link_excuse_silence(struct node *node, nanos duration);

/* The rate of the node's slowest paced link, in bytes a second; 0 if none is paced. */
double link_slowest_rate(const struct node *node);

/* The clock of the node at the other end. It may be ahead by a third of --stale-after at most. */
static inline nanos link_other_clock(const struct link *link)
{
	return gauge_other_clock(&link->congestion.gauge, link->node->now, link->stale_after / 3);
}

/* Whether a packet that is going anyway has room for more. */
static inline bool link_is_in_packet(const struct link *link)
{
	return link->packet_turn == link->node->uplink->turn &&
	       link->packet_size < link->packet_limit;
}

/* When the link itself will have room, whatever the uplink has; NEVER until it hears more. */
static inline nanos link_opens_at(const struct link *link)
{
	if (link->is_full || !congestion_is_open(&link->congestion, link->node->now))
		return NEVER;
	return link_is_in_packet(link) ? 0 : link->congestion.limit.free_at;
}

static inline bool link_has_room(const struct link *link)
{
	const struct node *node = link->node;

	return link_opens_at(link) <= node->now &&
	       (node->uplink->limit.free_at <= node->now || link_is_in_packet(link));
}

/* When it should next send what has waited, or can wait. */
static inline nanos link_next_packet_at(const struct link *link)
{
	nanos opens_at = link_opens_at(link);

	return link_is_in_packet(link) ? opens_at
	                               : MAX(opens_at, congestion_gathers_until(&link->congestion));
}

/* What so many more bytes would cost now, with the headers of any packets that they start. */
static inline size_t link_cost_of(const struct link *link, size_t size)
{
	size_t written = link->packet_turn == link->node->uplink->turn ? link->packet_size : 0;

	return packet_cost(written, size, link->node->host.packet_header_size);
}

/* Whether it has room, and is not gathering a packet. */
static inline bool link_can_send(const struct link *link)
{
	return link_has_room(link) && link_next_packet_at(link) <= link->node->now;
}

/* About how many more bytes should go in this turn, if the link has room. */
size_t link_packet_space(const struct link *link);

/* Sends the message when there is room, after those that wait. */
void link_send(struct link *link, const struct message *message);
/* Sends it ahead of those, room or no room. */
void link_send_now(struct link *link, const struct message *message);
/* Sends the first pending message. */
void link_send_pending(struct link *link);

/* Asks the other end for a MESSAGE_ANSWER. */
void link_send_mark(struct link *link);

/*
 * An update has to wait. If the link is fast and near, the host is asked to hold the node's input
 * back, so that no value is skipped.
 */
void link_hold_input(struct link *link);
void link_release_input(struct link *link);

/* Has the sender offer the link a turn at that time. NEVER cancels that. */
void link_wake_at(struct link *link, nanos time);
