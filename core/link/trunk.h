/*
 * The connection between two nodes, whichever of them dialled, and how much it may send. It carries
 * their links in all overlays, so a path is measured, paced and found silent once.
 */
#pragma once

#include "common/heap.h"
#include "core/link/congestion.h"
#include "core/state/node_state.h"

struct trunk {
	struct node *node;
	const struct node_host *host; /* the node's, unless this is a tunnel */
	void *transport;              /* NULL once it has broken */
	node_id other;                /* the node at the other end; 0 until that is known */
	char *other_name;             /* NULL until it has greeted, or if it has none */
	bool is_dialled;              /* by this node */
	bool is_greeted;              /* by the other node */
	bool is_apart;                /* it was dialled for one link, and takes no other */
	bool is_breaking;             /* its links are being ended, and then it is freed */
	nanos heard_at;
	nanos handshake_until; /* if it has connected, it may be silent until then */
	TAILQ_ENTRY(trunk) entry;

	TAILQ_HEAD(, link) links;
	GArray *lanes;     /* struct lane, by number: even for the links that the dialler opened */
	guint output_lane; /* that this node's messages belong to, until it selects another */
	guint input_lane;

	struct congestion congestion;
	bool queues_alone;    /* its last queue was one that the other trunks did not see */
	uint64_t sharers;     /* or else, the dependents that shared that queue */
	nanos tested_at;      /* when it last tried to carry more than its share */
	bool is_full;         /* the transport takes no more for now */
	bool throttles_input; /* see trunk_throttle_input() */
	uint64_t packet_turn; /* the node's turn in which it last sent */
	size_t packet_size;   /* of what it sent then */
	size_t packet_limit;
	size_t stretch; /* the bytes left; see trunk_start_stretch() */
	nanos stretch_at;
	uint64_t received; /* bytes, with their headers */

	/* As trunks_measure_traffic() last found it. */
	double traffic; /* bytes a second */
	nanos traffic_at;
	uint64_t traffic_sent;

	struct heap_entry waking; /* these two are in the uplink's heaps */
	struct heap_entry ready;
	unsigned urgent_sends; /* since the last of its background work */
};

/* A link's place on its trunk. It is free again once both ends have sent MESSAGE_CLOSE. */
struct lane {
	struct link *link;
	bool is_closing;
};

/* What all the trunks of a node share. */
struct uplink {
	struct rate_limit limit; /* --bandwidth */
	uint64_t turn;           /* what a trunk sends in one turn goes in one write */
	struct heap waking;      /* trunks with something to send, by when they will have room */
	struct heap ready;       /* those that have room, by the urgency of what they have */

	/* As core/link/uplink.h measures it. */
	double rate; /* smoothed, in bytes a second; 0 while the trunks are not known to share it */
	double latest_rate;
	nanos measured_at;
	nanos ignores_until; /* signs of sharing count for nothing before this */
	nanos distrust;      /* for how long they were last ignored, after proving false */
	uint64_t sharers;    /* the dependents that were last found to share it */
	double share;        /* what each of them got */
	nanos shared_at;
	double refuting_rate; /* of the trunk that last showed them not to */
	nanos refuted_at;
	nanos clear_at;       /* when a mark was sent that met no queue */
	uint64_t clear_bytes; /* that the node had sent until then */
};

/* Makes a trunk that has no transport yet. */
struct trunk *trunk_new(struct node *node);
/* Dials through a host, which is the node's own or a tunnel's, and greets the other node. */
struct trunk *trunk_dial(struct node *node, const struct node_host *host,
                         const struct contact *contact);
void trunk_greet(struct trunk *trunk);
/* Closes the transport, if the trunk still has one. */
void trunk_hang_up(struct trunk *trunk);
/* The trunk must have no links. */
void trunk_free(struct trunk *trunk);

/* The best trunk to that node, which may still be dialling; or NULL. */
struct trunk *trunk_find(const struct node *node, node_id other);

static inline bool trunk_is_tunnel(const struct trunk *trunk)
{
	return trunk->host != &trunk->node->host;
}

static inline bool trunk_is_connected(const struct trunk *trunk)
{
	return trunk->transport &&
	       (!trunk->host->is_connected || trunk->host->is_connected(trunk->transport));
}

/* The number must be below MAX_LANES. The pointer lasts until the next call. */
static inline struct lane *trunk_lane(struct trunk *trunk, guint number)
{
	if (number >= trunk->lanes->len)
		g_array_set_size(trunk->lanes, number + 1);
	return &g_array_index(trunk->lanes, struct lane, number);
}

/* The node itself was stalled for so long, which must not count as its peers' silence. */
void trunks_excuse_silence(struct node *node, nanos duration);

/* What the trunk can send, in bytes a second; 0 unless it has filled up, and so is paced. */
double trunk_capacity(const struct trunk *trunk);

/* Call at each tick. */
void trunks_measure_traffic(struct node *node);
/* The share of its capacity that the node's fullest paced trunk uses; 0 if none is paced. */
double trunks_highest_use(const struct node *node);
/* The rate of the node's slowest paced trunk, in bytes a second; 0 if none is paced. */
double trunks_slowest_rate(const struct node *node);

/* Whether a packet that is going anyway has room for more. */
static inline bool trunk_is_in_packet(const struct trunk *trunk)
{
	return trunk->packet_turn == trunk->node->uplink->turn &&
	       trunk->packet_size < trunk->packet_limit;
}

/* When the trunk itself will have room, whatever the uplink has; NEVER until it hears more. */
static inline nanos trunk_opens_at(const struct trunk *trunk)
{
	if (trunk->is_full || !congestion_is_open(&trunk->congestion, trunk->node->now))
		return NEVER;
	return trunk_is_in_packet(trunk) ? 0 : trunk->congestion.limit.free_at;
}

static inline bool trunk_has_room(const struct trunk *trunk)
{
	const struct node *node = trunk->node;

	return trunk_opens_at(trunk) <= node->now &&
	       (node->uplink->limit.free_at <= node->now || trunk_is_in_packet(trunk));
}

/* When the trunk should next send messages that can wait for a fuller packet. */
static inline nanos trunk_next_packet_at(const struct trunk *trunk)
{
	nanos opens_at = trunk_opens_at(trunk);

	return trunk_is_in_packet(trunk)
	               ? opens_at
	               : MAX(opens_at, congestion_gathers_until(&trunk->congestion));
}

/* What so many more bytes would cost now, with the headers of any packets that they start. */
static inline size_t trunk_cost_of(const struct trunk *trunk, size_t size)
{
	size_t written = trunk->packet_turn == trunk->node->uplink->turn ? trunk->packet_size : 0;

	return packet_cost(written, size, trunk->host->packet_header_size);
}

/* Whether the trunk has room, and is not waiting for a fuller packet. */
static inline bool trunk_can_send(const struct trunk *trunk)
{
	return trunk_has_room(trunk) && trunk_next_packet_at(trunk) <= trunk->node->now;
}

/* About how many more bytes should go in this turn, if the trunk has room. */
size_t trunk_packet_space(const struct trunk *trunk);

/* Sends a message of the trunk's own, even if there is no room. Returns its cost in bytes. */
size_t trunk_send(struct trunk *trunk, const struct message *message);
/* The same for a message of the link in that lane. */
size_t trunk_send_in_lane(struct trunk *trunk, guint lane, const struct message *message);

/* Asks the other end for a MESSAGE_ANSWER. */
void trunk_send_mark(struct trunk *trunk);
void trunk_send_mark_if_due(struct trunk *trunk);

/*
 * A *stretch* is the bytes that an unpaced trunk can add to its packet before another header or a
 * mark is due. Updates within it are sure to have room, and need only be counted. Any other send
 * ends the stretch, as does an answer.
 */
void trunk_start_stretch(struct trunk *trunk);
/* Does all the accounting for an update that did not fit. Returns its cost. */
size_t trunk_end_stretch(struct trunk *trunk, size_t size);

static inline bool trunk_is_in_stretch(const struct trunk *trunk)
{
	return trunk->stretch > 0 && !trunk->is_full && trunk->stretch_at == trunk->node->now &&
	       trunk->packet_turn == trunk->node->uplink->turn;
}

/* As trunk_send() and then trunk_send_mark_if_due(), for an update. */
static inline size_t trunk_send_in_stretch(struct trunk *trunk, const struct message *message)
{
	struct send_result sent = trunk->host->send(trunk->transport, message);

	trunk->is_full |= sent.is_full;
	if (sent.size >= trunk->stretch)
		return trunk_end_stretch(trunk, sent.size);
	trunk->stretch -= sent.size;
	trunk->packet_size += sent.size;
	trunk->congestion.sent += sent.size;
	trunk->node->stats.load.bytes_out += sent.size;
	return sent.size;
}

/*
 * Call when an update has to wait. If the trunk is fast and near, the host is asked to stop reading
 * the node's input for a moment, so that no value is skipped.
 */
void trunk_throttle_input(struct trunk *trunk);
void trunk_unthrottle_input(struct trunk *trunk);

/* Has the sender offer the trunk a turn at that time. NEVER cancels that. */
void trunk_wake_at(struct trunk *trunk, nanos time);
