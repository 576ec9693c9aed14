/* How a link sends, at once or when it has room, and charges the bytes to its rate limits. */
#include "core/link/link.h"

enum { LARGE_BURST = 64 * 1024 /* bytes */ };

static void spend(struct rate_limit *limit, size_t bytes, nanos now)
{
	if (limit->rate > 0)
		rate_limit_spend(limit, bytes, now - rate_limit_burst_time(limit));
}

/* The bytes that a packet may still take. One that goes early, as a heartbeat does, gets fewer. */
static double burst_left(const struct rate_limit *limit, nanos now)
{
	if (limit->rate == 0)
		return G_MAXINT;
	return MAX(rate_limit_burst(limit) -
	                   limit->rate * nanos_to_seconds(MAX(limit->free_at - now, 0)),
	           0);
}

static size_t packet_limit(const struct link *link)
{
	const struct node *node = link->node;

	return (size_t)MIN(burst_left(&link->congestion.limit, node->now),
	                   burst_left(&node->uplink->limit, node->now));
}

size_t link_packet_space(const struct link *link)
{
	size_t space = link_is_in_packet(link) ? link->packet_limit - link->packet_size
	                                       : packet_limit(link);

	return MIN(space, congestion_window_left(&link->congestion));
}

/* Returns the bytes with their headers. */
static size_t charge(struct link *link, size_t size)
{
	struct node *node = link->node;
	struct uplink *uplink = node->uplink;

	if (link->packet_turn != uplink->turn) {
		link->packet_turn = uplink->turn;
		link->packet_size = 0;
		link->packet_limit = packet_limit(link);
		spend(&link->congestion.limit, congestion_note_packet(&link->congestion, node->now),
		      node->now);
	}
	size_t cost = link_cost_of(link, size);

	link->packet_size += size;

	node->stats.load.bytes_out += cost;
	spend(&link->congestion.limit, cost, node->now);
	spend(&uplink->limit, cost, node->now);
	/* Heartbeats and answers ignore the limit, and without a cap could starve updates. */
	link->congestion.limit.free_at =
		MIN(link->congestion.limit.free_at, node->now + CONGESTION_LONGEST_PAUSE);
	return cost;
}

static void transmit(struct link *link, const struct message *message)
{
	struct send_result sent = link->node->host.send(link->transport, message);

	link->is_full |= sent.is_full;
	size_t cost = sent.size > 0 ? charge(link, sent.size) : 0;

	/*
	 * An answer is never followed by a mark, or two nodes would answer each other for ever.
	 * Nothing would then free its bytes, so they do not count against the window.
	 */
	if (message->kind != MESSAGE_ANSWER)
		link->congestion.sent += cost;
	if (message_is_mark(message))
		congestion_mark(&link->congestion, link->node->stats.load.bytes_out,
		                link->node->now);
}

void link_send_mark(struct link *link)
{
	if (link->transport)
		transmit(link, &(struct message){.kind = MESSAGE_MARK});
}

/* Whether a burst would get through in good time, if its publisher waited for the link. */
static bool is_worth_waiting_for(const struct link *link)
{
	const struct node *node = link->node;
	const struct gauge *gauge = &link->congestion.gauge;
	double rate = link->congestion.limit.rate;

	return !node->options.send_cost && node->uplink->limit.rate == 0 &&
	       (rate == 0 || rate * nanos_to_seconds(node->stale_after) >= LARGE_BURST) &&
	       gauge_round_trip(gauge) < node->stale_after / 64 &&
	       node->now - gauge_waiting_since(gauge) < node->stale_after / 8;
}

void link_hold_input(struct link *link)
{
	const struct node_host *host = &link->node->host;

	if (!host->hold_input || !link->transport || !is_worth_waiting_for(link))
		return;
	link->holds_input = true;
	host->hold_input(link->transport, true);
}

void link_release_input(struct link *link)
{
	if (link->holds_input && link->transport)
		link->node->host.hold_input(link->transport, false);
	link->holds_input = false;
}

void link_send_now(struct link *link, const struct message *message)
{
	struct node *node = link->node;

	if (!link->transport)
		return;
	if (message->kind == MESSAGE_UPDATE)
		node->stats.load.updates_out++;
	else
		node->stats.control_out++;
	if (link->can_be_mended)
		send_log_add(&link->send_log, message);
	transmit(link, message);

	if (message->kind != MESSAGE_ANSWER && congestion_wants_mark(&link->congestion, node->now))
		link_send_mark(link);
}

void link_send(struct link *link, const struct message *message)
{
	if (link->pending.length == 0 && link_can_send(link)) {
		link_send_now(link, message);
		return;
	}
	g_queue_push_tail(&link->pending,
	                  message_copy(g_malloc(message_copy_size(message)), message));
	if (link->pending.length == 1)
		link_wake_at(link, link->node->now);
	if (link->membership->policy.hurries_requests && !link->dependent)
		while (link->pending.length > 0 && !link_is_broken(link))
			link_send_pending(link);
}

void link_send_pending(struct link *link)
{
	g_autofree struct message *message = g_queue_pop_head(&link->pending);

	link_send_now(link, message);
}

void link_wake_at(struct link *link, nanos time)
{
	struct uplink *uplink = link->node->uplink;

	if (time == NEVER)
		heap_remove(&uplink->waking, &link->waking);
	else
		heap_set(&uplink->waking, &link->waking, (struct heap_key){.rank = time});
}
