#include "core/link/link.h"

struct link *link_accept(struct node *node, void *transport)
{
	struct link *link = g_new(struct link, 1);

	*link = (struct link){.node = node,
	                      .transport = transport,
	                      .heard_at = node->now,
	                      .stale_after = node->stale_after};
	congestion_init(&link->congestion);
	TAILQ_INSERT_TAIL(&node->links, link, entry);
	return link;
}

struct link *link_connect(struct node *node, const char *address, void *peer)
{
	struct link *link = link_accept(node, NULL);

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
	g_queue_clear_full(&link->backlog, g_free);
	gauge_clear(&link->congestion.gauge);
	g_free(link);
}

void link_close_all(struct node *node)
{
	struct link *link;

	/* First, so that nothing is sent to one dependent as another makes room. */
	TAILQ_FOREACH(link, &node->links, entry)
		hang_up(link);
	for (struct link *next = TAILQ_FIRST(&node->links); (link = next);) {
		next = TAILQ_NEXT(link, entry);
		link_close(link);
	}
}

void link_closed(struct link *link, const char *cause)
{
	link->transport = NULL;
	link_fail(link, cause);
}

void link_fail(struct link *link, const char *cause)
{
	const struct node_kind *kind = link->node->kind;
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
		if (is_silent(link))
			break;
	return link;
}

void link_close_silent(struct node *node)
{
	/* From the start each time, as the node may close other links when it loses one. */
	for (struct link *link; (link = find_silent(node));)
		link_fail(link, "it has gone silent");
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
