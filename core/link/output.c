/* How a trunk sends, at once or when it has room, and charges the bytes to its rate limits. */
#include "core/link/trunk.h"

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

static size_t packet_limit(const struct trunk *trunk)
{
	const struct node *node = trunk->node;

	return (size_t)MIN(burst_left(&trunk->congestion.limit, node->now),
	                   burst_left(&node->uplink->limit, node->now));
}

size_t trunk_packet_space(const struct trunk *trunk)
{
	size_t space = trunk_is_in_packet(trunk) ? trunk->packet_limit - trunk->packet_size
	                                         : packet_limit(trunk);

	return MIN(space, congestion_window_left(&trunk->congestion));
}

G_GNUC_NO_INLINE static void start_packet(struct trunk *trunk)
{
	const struct node *node = trunk->node;

	trunk->packet_turn = node->uplink->turn;
	trunk->packet_size = 0;
	trunk->packet_limit = packet_limit(trunk);
	spend(&trunk->congestion.limit, congestion_note_packet(&trunk->congestion, node->now),
	      node->now);
}

/* Returns the bytes with their headers. */
static size_t charge(struct trunk *trunk, size_t size)
{
	struct node *node = trunk->node;
	struct rate_limit *limit = &trunk->congestion.limit;

	if (trunk->packet_turn != node->uplink->turn)
		start_packet(trunk);
	size_t cost = packet_cost(trunk->packet_size, size, trunk->host->packet_header_size);

	trunk->packet_size += size;
	spend(limit, cost, node->now);
	/* Heartbeats and answers ignore the limit, and without a cap could starve updates. */
	limit->free_at = MIN(limit->free_at, node->now + CONGESTION_LONGEST_PAUSE);
	/* A tunnel's bytes reach the uplink on the trunk that carries them. */
	if (!trunk_is_tunnel(trunk)) {
		node->stats.load.bytes_out += cost;
		spend(&node->uplink->limit, cost, node->now);
	}
	return cost;
}

size_t trunk_send(struct trunk *trunk, const struct message *message)
{
	if (!trunk->transport)
		return 0;
	struct send_result sent = trunk->host->send(trunk->transport, message);

	trunk->stretch = 0;
	trunk->is_full |= sent.is_full;
	size_t cost = sent.size > 0 ? charge(trunk, sent.size) : 0;

	/*
	 * An answer is never followed by a mark, or two nodes would answer each other for ever.
	 * Nothing would then free its bytes, so they do not count against the window.
	 */
	if (message->kind != MESSAGE_ANSWER)
		trunk->congestion.sent += cost;
	if (message_is_mark(message))
		congestion_mark(&trunk->congestion, trunk->node->stats.load.bytes_out,
		                trunk->node->now);
	return cost;
}

G_GNUC_NO_INLINE static void select_lane(struct trunk *trunk, guint lane)
{
	trunk_send(trunk, &(struct message){MESSAGE_SELECT, .select.lane = lane});
	trunk->output_lane = lane;
}

size_t trunk_send_in_lane(struct trunk *trunk, guint lane, const struct message *message)
{
	if (trunk->output_lane != lane)
		select_lane(trunk, lane);
	return trunk_send(trunk, message);
}

void trunk_send_mark(struct trunk *trunk)
{
	trunk_send(trunk, &(struct message){.kind = MESSAGE_MARK});
}

void trunk_send_mark_if_due(struct trunk *trunk)
{
	if (congestion_wants_mark(&trunk->congestion, trunk->node->now))
		trunk_send_mark(trunk);
}

void trunk_start_stretch(struct trunk *trunk)
{
	const struct node *node = trunk->node;

	if (trunk->congestion.limit.rate > 0 || node->uplink->limit.rate > 0 ||
	    node->options.send_cost || trunk_is_tunnel(trunk) || !trunk_is_in_packet(trunk) ||
	    !trunk_has_room(trunk))
		return;
	trunk->stretch = MIN(packet_room(trunk->packet_size),
	                     congestion_bytes_before_mark(&trunk->congestion, node->now));
	trunk->stretch_at = node->now;
}

size_t trunk_end_stretch(struct trunk *trunk, size_t size)
{
	size_t cost = charge(trunk, size);

	trunk->stretch = 0;
	trunk->congestion.sent += cost;
	trunk_send_mark_if_due(trunk);
	return cost;
}

/* Whether a burst would get through in good time, if its publisher waited for the trunk. */
static bool is_worth_waiting_for(const struct trunk *trunk)
{
	const struct node *node = trunk->node;
	const struct gauge *gauge = &trunk->congestion.gauge;
	double rate = trunk->congestion.limit.rate;

	return !node->options.send_cost && node->uplink->limit.rate == 0 &&
	       (rate == 0 || rate * nanos_to_seconds(node->stale_after) >= LARGE_BURST) &&
	       gauge_round_trip(gauge) < node->stale_after / 64 &&
	       node->now - gauge_waiting_since(gauge) < node->stale_after / 8;
}

void trunk_throttle_input(struct trunk *trunk)
{
	const struct node_host *host = trunk->host;

	if (!host->throttle_input || !trunk->transport || !is_worth_waiting_for(trunk))
		return;
	trunk->throttles_input = true;
	host->throttle_input(trunk->transport, true);
}

void trunk_unthrottle_input(struct trunk *trunk)
{
	if (trunk->throttles_input && trunk->transport)
		trunk->host->throttle_input(trunk->transport, false);
	trunk->throttles_input = false;
}

void trunk_wake_at(struct trunk *trunk, nanos time)
{
	struct uplink *uplink = trunk->node->uplink;

	if (time == NEVER)
		heap_remove(&uplink->waking, &trunk->waking);
	else
		heap_set(&uplink->waking, &trunk->waking, (struct heap_key){.rank = time});
}
