#include "core/link/link.h"

#include "core/protocol/limits.h"

/* A receipt is cheap in the packet of an answer, and otherwise needs one of its own. */
enum { MESSAGES_PER_RECEIPT = 1024, MESSAGES_PER_CHEAP_RECEIPT = 64 };

struct link *link_accept(struct node *node, void *transport)
{
	struct link *link = g_new(struct link, 1);

	*link = (struct link){.node = node,
	                      .membership = TAILQ_FIRST(&node->memberships),
	                      .transport = transport,
	                      .heard_at = node->now,
	                      .stale_after = node->stale_after};
	congestion_init(&link->congestion);
	TAILQ_INSERT_TAIL(&node->links, link, entry);
	return link;
}

struct link *link_connect(struct membership *membership, const char *address, void *peer)
{
	struct node *node = membership->node;
	struct link *link = link_accept(node, NULL);

	link->membership = membership;
	link->peer = peer;
	link->transport = node->host.connect(node->host.context, link, address);
	return link;
}

void link_note_input(struct link *link, size_t size)
{
	struct node *node = link->node;

	link->heard_at = node->now;
	link->received += size;
	node->stats.load.bytes_in += size;
	congestion_note_input(&link->congestion, node->now);
}

static void hang_up(struct link *link)
{
	if (link->transport)
		link->node->host.close(g_steal_pointer(&link->transport));
}

void link_close(struct link *link)
{
	hang_up(link);
	TAILQ_REMOVE(&link->node->links, link, entry);
	if (link->dependent)
		link->free_dependent(link->dependent);
	heap_remove(&link->node->uplink->waking, &link->waking);
	heap_remove(&link->node->uplink->ready, &link->ready);
	g_queue_clear_full(&link->pending, g_free);
	send_log_clear(&link->send_log);
	gauge_clear(&link->congestion.gauge);
	g_free(link);
}

void link_close_all(struct membership *membership, const struct link *spared)
{
	const struct node *node = membership->node;
	struct link *link;

	/* First, so that nothing is sent to one dependent as another makes room. */
	TAILQ_FOREACH(link, &node->links, entry)
		if (link->membership == membership && link != spared)
			hang_up(link);
	for (struct link *next = TAILQ_FIRST(&node->links); (link = next);) {
		next = TAILQ_NEXT(link, entry);
		if (link->membership == membership && link != spared)
			link_close(link);
	}
}

void link_break(struct link *link, enum link_break how, const char *cause)
{
	link->transport = NULL;
	if (!link->can_be_mended) {
		link_fail(link, cause);
		return;
	}
	link->is_full = true;
	link->pending_at_break = link->pending.length;
	link->membership->kind->peer_cut_off(link->peer, how, cause);
}

void link_fail(struct link *link, const char *cause)
{
	const struct membership_kind *kind = link->membership->kind;
	void *peer = link->peer;

	link_close(link);
	if (peer)
		kind->peer_lost(peer, cause);
}

/* A dependent speaks only when it is asked to, so its silence counts from then. */
static bool is_silent(const struct link *link)
{
	const struct node *node = link->node;
	const struct gauge *gauge = &link->congestion.gauge;
	nanos limit = silence_limit(link->stale_after);
	nanos since = link->heard_at;

	if (node->now < link->handshake_until && node->host.is_connected && link->transport &&
	    node->host.is_connected(link->transport))
		return false;
	if (link->dependent)
		since = MAX(since, gauge_waiting_since(gauge));
	/* On a slow path, one lost packet holds all others up for some round trips. */
	if (gauge_has_answer(gauge))
		limit = CLAMP(limit / 2 + 3 * gauge->latest_round_trip, limit, 4 * limit);
	else if (link->dependent)
		limit *= 2;
	return node->now - since > limit;
}

static struct link *find_silent(const struct node *node)
{
	struct link *link;

	TAILQ_FOREACH(link, &node->links, entry)
		if (!link_is_broken(link) && is_silent(link))
			break;
	return link;
}

void link_break_silent(struct node *node)
{
	/* From the start each time, as the node may close other links when it loses one. */
	for (struct link *link; (link = find_silent(node));) {
		node->host.reset(link->transport);
		link_break(link, LINK_SILENT, "it has gone silent");
	}
}

void link_allow_mending(struct link *link)
{
	link->can_be_mended = !link->node->options.without_heartbeats;
}

void link_count_taken(struct link *link, const struct message *message)
{
	link->taken += message_is_news(message) || send_log_counts(message);
	if (link->taken - link->receipted <
	    (message_is_mark(message) ? MESSAGES_PER_CHEAP_RECEIPT : MESSAGES_PER_RECEIPT))
		return;
	link->receipted = link->taken;
	link_send_now(link, &(struct message){MESSAGE_RECEIPT, .receipt.taken = link->taken});
}

bool link_is_past_mending(const struct link *link)
{
	return (link->node->now - link->heard_at) / MAX_BREAK_IN_STALE_AFTERS > link->stale_after ||
	       link->pending.length > link->pending_at_break + MAX_MESSAGES_IN_A_BREAK;
}

GArray *link_mend(struct link *link, struct link *fresh, uint64_t taken)
{
	const struct node *node = link->node;

	if (!link->can_be_mended || !send_log_confirm(&link->send_log, taken))
		return NULL;
	/* The other end may have noticed the break first. */
	if (link->transport)
		node->host.reset(link->transport);
	link->transport = g_steal_pointer(&fresh->transport);
	node->host.hand_over(link->transport, link);
	link_close(fresh);
	link->heard_at = node->now;
	link->is_full = true;
	link->holds_input = false;
	link->packet_turn = 0;
	congestion_restart(&link->congestion);
	return send_log_rewind(&link->send_log, &link->pending);
}

void link_excuse_silence(struct node *node, nanos duration)
{
	struct link *link;

	TAILQ_FOREACH(link, &node->links, entry)
		link->heard_at += duration;
}

double link_slowest_rate(const struct node *node)
{
	const struct link *link;
	double slowest = 0;

	TAILQ_FOREACH(link, &node->links, entry) {
		/* A pace that has climbed past the last measurement shows a recovery. */
		double rate = MAX(link->congestion.capacity, link->congestion.limit.rate);

		if (link->congestion.limit.rate > 0 && (slowest == 0 || rate < slowest))
			slowest = rate;
	}
	return slowest;
}
