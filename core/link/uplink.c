#include "core/link/uplink.h"

#include "core/link/pacing.h"

#include <math.h>

#define MEASURING_INTERVAL (200 * MILLISECOND)
#define SLIGHT_QUEUE (10 * MILLISECOND)
/* A finding that several trunks share a queue is on trial for this long. */
#define TRIAL (15 * SECOND)
/* Once the trunks prove to be separate, signs of sharing are ignored for longer each time. */
#define SHORTEST_DISTRUST (60 * SECOND)
#define LONGEST_DISTRUST (3600 * SECOND)
/* While the layout moves dependents, their lines carry some updates twice. */
#define SETTLING_TIME (2 * SECOND)

/* A trunk that has a shared uplink to itself carries at least this many times its former share. */
static const double least_gain = 1.4;

/*
 * The layout keeps an uplink from filling, so a recovery would never show. Its rate is therefore
 * presumed to double in this time.
 */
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
	return rate_lower(measured_rate(node), node->uplink->limit.rate);
}

double uplink_own_rate(const struct trunk *trunk)
{
	return trunk->queues_alone ? trunk_capacity(trunk) : 0;
}

/*
 * Marks that go through one queue at about one time wait about equally long. Returns how many more
 * of the other trunks have seen this trunk's queue than have not.
 */
static int count_agreement(const struct trunk *trunk, nanos since)
{
	nanos queueing = trunk->congestion.gauge.answered.queueing;
	/* A queue that is growing may have been short when the earlier marks passed. */
	nanos halfway = since + (trunk->congestion.gauge.answered.sent_at - since) / 2;
	const struct trunk *other;
	int balance = 0;

	TAILQ_FOREACH(other, &trunk->node->trunks, entry) {
		const struct mark *mark = &other->congestion.gauge.answered;

		if (other == trunk || mark->sent_at < since)
			continue;
		if (mark->queueing < queueing / 4)
			balance -= mark->sent_at >= halfway;
		else if (mark->queueing > queueing / 2 && mark->queueing < queueing * 2)
			balance++;
	}
	return balance;
}

/* The measured rate is smoothed, so after a fall it is too high for a while. */
static double recent_rate(const struct node *node)
{
	return MIN(measured_rate(node), node->uplink->latest_rate);
}

/* The queue of such a trunk is the uplink's, even if trunks that send little have missed it. */
static bool fills_the_uplink(const struct trunk *trunk, const struct throughput *throughput)
{
	double rate = recent_rate(trunk->node);

	return rate > 0 && throughput->rate > rate / 2 && throughput->node_rate >= rate * 2 / 3;
}

static bool is_on_trial(const struct node *node)
{
	const struct uplink *uplink = node->uplink;

	return uplink->rate > 0 && node->now - uplink->shared_at < TRIAL;
}

/*
 * Similar trunks that carry the same updates fill at the same time, and so look shared. The mistake
 * shows when the layout has one dependent feed the others, and its trunk gets no faster.
 */
static bool fails_trial(const struct node *node, double rate)
{
	const struct uplink *uplink = node->uplink;

	return is_on_trial(node) && node->stats.dependents < uplink->sharers &&
	       rate > uplink->share / least_gain && rate < uplink->share * least_gain;
}

/* A trunk that is far thinner than its share says nothing of the others. */
static bool is_refuted(const struct trunk *trunk, const struct throughput *throughput,
                       int agreement)
{
	const struct node *node = trunk->node;
	double rate = throughput->node_rate;

	if (throughput->rate <= rate * 2 / 3 || rate <= node->uplink->share / least_gain)
		return false;
	/* A trunk that queues alone, far below the uplink's rate, is its own bottleneck. */
	return fails_trial(node, rate) ||
	       (agreement < 0 && node->stats.dependents < MAX(node->uplink->sharers, 2) &&
	        rate < recent_rate(node) * 2 / 3);
}

static void refute(struct trunk *trunk, double rate)
{
	struct uplink *uplink = trunk->node->uplink;

	trunk->queues_alone = true;
	trunk->sharers = 0;
	uplink->rate = 0;
	uplink->refuting_rate = rate;
	uplink->refuted_at = trunk->node->now;
	uplink->distrust = CLAMP(4 * uplink->distrust, SHORTEST_DISTRUST, LONGEST_DISTRUST);
	uplink->ignores_until = trunk->node->now + uplink->distrust;
}

/*
 * If the trunks were separate, they would together carry far more than the one that refuted the
 * sharing. If they do not, the uplink itself had become slower.
 */
static bool was_wrongly_refuted(const struct node *node, const struct throughput *throughput)
{
	const struct uplink *uplink = node->uplink;

	return uplink->rate == 0 && node->stats.dependents > 1 &&
	       throughput->since > uplink->refuted_at + SETTLING_TIME &&
	       throughput->node_rate < least_gain * uplink->refuting_rate;
}

static void adopt_rate(struct node *node, double rate)
{
	struct uplink *uplink = node->uplink;
	double former = measured_rate(node);
	double share = rate / (double)MAX(node->stats.dependents, 1);
	/* A share among fewer trunks is larger, so keeping it would make a true finding fail. */
	bool is_settling = former > 0 && node->now - uplink->shared_at < SETTLING_TIME &&
	                   node->stats.dependents <= uplink->sharers;

	uplink->rate = former > 0 ? sqrt(former * rate) : rate;
	uplink->latest_rate = rate;
	uplink->measured_at = node->now;
	uplink->ignores_until = node->now + MEASURING_INTERVAL;
	if (node->stats.dependents >= uplink->sharers || node->now - uplink->shared_at >= TRIAL) {
		uplink->sharers = node->stats.dependents;
		uplink->share = is_settling ? MAX(uplink->share, share) : share;
		uplink->shared_at = node->now;
	}
}

static void measure(struct trunk *trunk, const struct throughput *throughput)
{
	struct node *node = trunk->node;
	struct uplink *uplink = node->uplink;
	int agreement = count_agreement(trunk, throughput->since);
	bool is_only_trunk = TAILQ_FIRST(&node->trunks) == trunk && !TAILQ_NEXT(trunk, entry);

	if (agreement != 0 || is_only_trunk)
		trunk->queues_alone = agreement <= 0 && !fills_the_uplink(trunk, throughput);
	if (is_refuted(trunk, throughput, agreement))
		refute(trunk, throughput->node_rate);
	else if (agreement > 0 &&
	         (node->now >= uplink->ignores_until || was_wrongly_refuted(node, throughput)))
		adopt_rate(node, throughput->node_rate);
	trunk->sharers = trunk->queues_alone ? 0 : node->stats.dependents;
}

/* A mark that met no queue shows that the uplink had carried all that the node sent before it. */
static void note_what_got_through(const struct trunk *trunk)
{
	const struct mark *mark = &trunk->congestion.gauge.answered;
	struct uplink *uplink = trunk->node->uplink;
	nanos duration = mark->sent_at - uplink->clear_at;

	if (uplink->rate == 0 || mark->queueing > SLIGHT_QUEUE || duration < SECOND)
		return;
	double rate = (double)(mark->node_bytes - uplink->clear_bytes) / nanos_to_seconds(duration);

	if (rate > measured_rate(trunk->node)) {
		uplink->rate = rate;
		uplink->measured_at = trunk->node->now;
	}
	uplink->clear_at = mark->sent_at;
	uplink->clear_bytes = mark->node_bytes;
}

/* The pace that a trunk found among many is too slow once the layout has moved the others away. */
static void share_out(struct trunk *trunk)
{
	uint64_t dependents = MAX(trunk->node->stats.dependents, 1);

	if (dependents >= trunk->sharers)
		return;
	trunk->sharers = dependents;
	pacing_raise(&trunk->congestion, measured_rate(trunk->node) / (double)dependents);
}

/*
 * A trial needs a full trunk, so the pace is raised. The one that the trunk found while the layout
 * was moving dependents would never fill it.
 */
static void put_to_the_test(struct trunk *trunk)
{
	const struct node *node = trunk->node;
	const struct uplink *uplink = node->uplink;

	if (!is_on_trial(node) || node->stats.dependents != 1 || uplink->sharers < 2 ||
	    node->now - uplink->shared_at < SETTLING_TIME || trunk->tested_at > uplink->shared_at)
		return;
	trunk->tested_at = node->now;
	pacing_raise(&trunk->congestion, uplink->share * least_gain);
}

bool uplink_take_answer(struct trunk *trunk, const struct link_answer *answer)
{
	struct throughput throughput;

	if (gauge_waiting_since(&trunk->congestion.gauge) == NEVER || answer->clock > NEVER / 4)
		return false;
	if (congestion_take_answer(&trunk->congestion, answer, trunk->node->now, &throughput))
		measure(trunk, &throughput);
	if (trunk->queues_alone)
		pacing_stand_ground(&trunk->congestion, trunk->node->now);
	note_what_got_through(trunk);
	share_out(trunk);
	put_to_the_test(trunk);
	return true;
}
