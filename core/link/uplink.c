#include "core/link/uplink.h"

#include <math.h>

#define MEASURING_INTERVAL (200 * MILLISECOND)
/* After the links have proved to be separate, a queue on several is taken for chance this long. */
#define DISTRUST (600 * SECOND)

/* An uplink that is kept from filling shows no recovery, so its rate is presumed to double. */
static const double doubling_seconds = 300;

struct uplink *uplink_new(double bandwidth)
{
	struct uplink *uplink = g_new(struct uplink, 1);

	*uplink = (struct uplink){.limit.rate = bandwidth, .turn = 1};
	return uplink;
}

void uplink_free(struct uplink *uplink)
{
	heap_clear(&uplink->waking);
	heap_clear(&uplink->ready);
	g_free(uplink);
}

static double measured_rate(const struct node *node)
{
	double age = nanos_to_seconds(node->now - node->uplink->measured_at);

	return age < 20 * doubling_seconds ? node->uplink->rate * exp2(age / doubling_seconds) : 0;
}

double uplink_rate(const struct node *node)
{
	double measured = measured_rate(node), given = node->uplink->limit.rate;

	return measured > 0 && (given == 0 || measured < given) ? measured : given;
}

/*
 * Marks that go through one queue at about one time wait about equally long. Returns how many more
 * of the other links have seen this link's queue than have not.
 */
static int count_agreement(const struct link *link, nanos since)
{
	nanos queueing = link->congestion.gauge.answered.queueing;
	const struct link *other;
	int balance = 0;

	TAILQ_FOREACH(other, &link->node->links, entry) {
		const struct mark *mark = &other->congestion.gauge.answered;

		if (other == link || mark->sent_at < since)
			continue;
		if (mark->queueing < queueing / 4)
			balance--;
		else if (mark->queueing > queueing / 2 && mark->queueing < queueing * 2)
			balance++;
	}
	return balance;
}

static void measure(const struct link *link, const struct throughput *throughput)
{
	const struct node *node = link->node;
	struct uplink *uplink = node->uplink;

	if (node->now < uplink->ignores_until)
		return;
	int agreement = count_agreement(link, throughput->since);
	double former = measured_rate(node);

	if (agreement > 0) {
		uplink->rate =
			former > 0 ? sqrt(former * throughput->node_rate) : throughput->node_rate;
		uplink->measured_at = node->now;
	}
	/* A link that fills by itself, far below the uplink's rate, was the bottleneck all along.
	 */
	bool is_refuted = agreement < 0 && throughput->rate < former * 2 / 3 &&
	                  throughput->rate > throughput->node_rate * 2 / 3;

	if (is_refuted)
		uplink->rate = 0;
	if (agreement != 0)
		uplink->ignores_until = node->now + (is_refuted ? DISTRUST : MEASURING_INTERVAL);
}

bool uplink_take_answer(struct link *link, const struct link_answer *answer)
{
	struct throughput throughput;

	if (gauge_waiting_since(&link->congestion.gauge) == NEVER || answer->clock > NEVER / 4)
		return false;
	if (congestion_take_answer(&link->congestion, answer, link->node->now, &throughput))
		measure(link, &throughput);
	return true;
}
