#include "core/link/trunk.h"

#define TRAFFIC_INTERVAL (2 * SECOND)

struct trunk *trunk_new(struct node *node)
{
	struct trunk *trunk = g_new(struct trunk, 1);

	*trunk = (struct trunk){.node = node,
	                        .host = &node->host,
	                        .heard_at = node->now,
	                        .traffic_at = node->now,
	                        .lanes = g_array_new(FALSE, TRUE, sizeof(struct lane))};
	TAILQ_INIT(&trunk->links);
	congestion_init(&trunk->congestion);
	TAILQ_INSERT_TAIL(&node->trunks, trunk, entry);
	return trunk;
}

struct trunk *trunk_accept(struct node *node, void *transport)
{
	struct trunk *trunk = trunk_new(node);

	trunk->transport = transport;
	return trunk;
}

void trunk_greet(struct trunk *trunk)
{
	const struct node *node = trunk->node;
	struct greeting greeting = {node->host.id, trunk->is_apart,
	                            span_of(node->name ? node->name : "")};

	trunk_send(trunk, &(struct message){MESSAGE_GREETING, .greeting = greeting});
}

struct trunk *trunk_dial(struct node *node, const struct node_host *host,
                         const struct contact *contact)
{
	struct trunk *trunk = trunk_new(node);

	trunk->host = host;
	trunk->other = contact->node;
	trunk->is_dialled = true;
	trunk->is_apart = contact->trunk == TRUNK_APART;
	trunk->handshake_until = node->now + contact->longest_handshake;
	trunk->transport = host->connect(host->context, trunk, contact->address);
	trunk_greet(trunk);
	return trunk;
}

void trunk_hang_up(struct trunk *trunk)
{
	trunk->is_full = true;
	if (trunk->transport)
		trunk->host->close(g_steal_pointer(&trunk->transport));
}

void trunk_free(struct trunk *trunk)
{
	struct node *node = trunk->node;

	trunk_hang_up(trunk);
	TAILQ_REMOVE(&node->trunks, trunk, entry);
	heap_remove(&node->uplink->waking, &trunk->waking);
	heap_remove(&node->uplink->ready, &trunk->ready);
	gauge_clear(&trunk->congestion.gauge);
	g_array_unref(trunk->lanes);
	g_free(trunk->other_name);
	g_free(trunk);
}

static int merit(const struct trunk *trunk)
{
	return 2 * trunk->is_greeted + !trunk_is_tunnel(trunk);
}

/* Of two that are as good, the newer wins, as the other node may have given the older up. */
struct trunk *trunk_find(const struct node *node, node_id other)
{
	struct trunk *trunk, *best = NULL;

	TAILQ_FOREACH(trunk, &node->trunks, entry)
		if (other && trunk->other == other && trunk->transport && !trunk->is_apart &&
		    (!best || merit(trunk) >= merit(best)))
			best = trunk;
	return best;
}

void trunk_note_input(struct trunk *trunk, size_t size)
{
	struct node *node = trunk->node;

	trunk->heard_at = node->now;
	trunk->received += size;
	if (!trunk_is_tunnel(trunk))
		node->stats.load.bytes_in += size;
	congestion_note_input(&trunk->congestion, node->now);
}

void trunks_excuse_silence(struct node *node, nanos duration)
{
	struct trunk *trunk;

	TAILQ_FOREACH(trunk, &node->trunks, entry)
		trunk->heard_at += duration;
}

double trunk_capacity(const struct trunk *trunk)
{
	const struct congestion *congestion = &trunk->congestion;

	/* A pace that has climbed past the last measurement shows a recovery. */
	return congestion->limit.rate > 0 ? MAX(congestion->capacity, congestion->limit.rate) : 0;
}

void trunks_measure_traffic(struct node *node)
{
	struct trunk *trunk;

	TAILQ_FOREACH(trunk, &node->trunks, entry) {
		if (node->now - trunk->traffic_at < TRAFFIC_INTERVAL)
			continue;
		trunk->traffic = (double)(trunk->congestion.sent - trunk->traffic_sent) /
		                 nanos_to_seconds(node->now - trunk->traffic_at);
		trunk->traffic_at = node->now;
		trunk->traffic_sent = trunk->congestion.sent;
	}
}

double trunks_highest_use(const struct node *node)
{
	const struct trunk *trunk;
	double highest = 0;

	TAILQ_FOREACH(trunk, &node->trunks, entry)
		if (trunk_capacity(trunk) > 0)
			highest = MAX(highest, trunk->traffic / trunk_capacity(trunk));
	return highest;
}

double trunks_slowest_rate(const struct node *node)
{
	const struct trunk *trunk;
	double slowest = 0;

	TAILQ_FOREACH(trunk, &node->trunks, entry)
		slowest = rate_lower(slowest, trunk_capacity(trunk));
	return slowest;
}
