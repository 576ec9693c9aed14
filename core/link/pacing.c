#include "core/link/pacing.h"

#include <math.h>

#define JITTER (5 * MILLISECOND)
#define CLEAR_CONTEST (50 * MILLISECOND)
#define CONTEST_MEMORY (10 * SECOND)

/* In bytes a second. Above the fastest, headers do not matter, and the window does the work. */
static const double slowest_pace = 200, fastest_pace = 1e6;
/* The share of the measured rate that is used at first, so that the queue stays empty. */
static const double headroom = 0.9;
/* The pace passes the measured rate after half of the probe time, and then climbs steeply. */
static const double shortest_probe_time = 3, longest_probe_time = 6;
static const double steepest_step = 1.25;
/* A window holds two round trips at its rate, and this many seconds more. */
static const double window_slack = 0.1;

static bool is_probing(const struct congestion *congestion)
{
	return congestion->limit.rate > congestion->capacity;
}

static nanos most_usual_queueing(const struct congestion *congestion)
{
	nanos usual = congestion->usual_queueing;

	return usual + MIN(usual, MAX(usual / 4, 10 * JITTER)) + JITTER;
}

/*
 * During a probe a queue may be the link's own, so the usual queueing can only fall. It falls
 * slowly, unless the queue has gone.
 */
static nanos fall_during_probe(nanos usual, nanos queueing)
{
	return MAX(usual - queueing, 0) / (queueing > JITTER ? 32 : 8);
}

/*
 * The first mark after a slowing meets a path that this link has let drain, so any queue there is
 * of other traffic. Yielding to that would only starve the link.
 */
void pacing_learn_usual_queueing(struct congestion *congestion, nanos former_sent_at)
{
	const struct mark *answered = &congestion->gauge.answered;
	nanos *usual = &congestion->usual_queueing;

	if (congestion->limit.rate == 0)
		*usual = 0;
	else if (answered->sent_at < congestion->drained_at)
		return;
	else if (is_probing(congestion))
		*usual -= fall_during_probe(*usual, answered->queueing);
	else if (former_sent_at < congestion->drained_at && mark_was_alone(answered))
		*usual =
			MAX(*usual, answered->queueing - rate_limit_burst_time(&congestion->limit));
	else
		*usual += (MIN(answered->queueing, most_usual_queueing(congestion)) - *usual) / 4;
}

bool pacing_sees_queue(const struct congestion *congestion)
{
	return congestion->gauge.answered.queueing > most_usual_queueing(congestion);
}

bool pacing_is_watchful(const struct congestion *congestion)
{
	if (is_probing(congestion))
		return congestion->next_mark.was_limited || pacing_sees_queue(congestion);
	/* Below the measured rate, a wait as long as one burst takes is no sign of trouble. */
	return congestion->gauge.answered.queueing >
	       JITTER + rate_limit_burst_time(&congestion->limit);
}

static void set_rate(struct congestion *congestion, double rate)
{
	double seconds = 2 * congestion_round_trip_seconds(congestion) + window_slack;

	congestion->limit.rate = rate < fastest_pace ? MAX(rate, slowest_pace) : 0;
	congestion->window = 2 * (uint64_t)CONGESTION_MARK_SPACING +
	                     (uint64_t)(MIN(rate, CONGESTION_WIDEST_PATH) * seconds);
}

/* How long to pause so that the queue empties, and a shaper saves up for the next packet. */
static nanos drain_time(const struct congestion *congestion)
{
	const struct mark *answered = &congestion->gauge.answered;
	double unanswered = (double)(congestion->sent - answered->bytes) / congestion->capacity;
	nanos queue = nanos_from_seconds(unanswered - congestion_round_trip_seconds(congestion));
	/*
	 * The count of bytes is too high if the kernel has joined packets, so the delay caps it. On
	 * a long path the queue has grown since that delay was measured.
	 */
	nanos longest = 2 * answered->queueing + gauge_round_trip(&congestion->gauge) / 2;

	return MIN(CLAMP(queue, 0, longest) + rate_limit_burst_time(&congestion->limit),
	           CONGESTION_LONGEST_PAUSE);
}

/*
 * A lost packet or other traffic can make a good link look thinner than any that is planned for,
 * and heartbeats alone would use such a pace up. So it is reached only by halves.
 */
static double least_credible_capacity(const struct congestion *congestion, nanos now)
{
	if (congestion->limit.rate == 0 || now < congestion->contested_until)
		return CONGESTION_THINNEST_PATH;
	return CLAMP(congestion->capacity / 2, slowest_pace, CONGESTION_THINNEST_PATH);
}

static void slow_down(struct congestion *congestion, double capacity, nanos now)
{
	struct rate_limit *limit = &congestion->limit;
	bool is_confirmed = limit->rate > 0 && capacity > congestion->capacity / 2 &&
	                    capacity < congestion->capacity * 2;

	congestion->probe_time = is_confirmed ? MIN(2 * congestion->probe_time, longest_probe_time)
	                                      : shortest_probe_time;
	congestion->capacity = MAX(capacity, least_credible_capacity(congestion, now));
	congestion->slowed_at = now;
	set_rate(congestion, headroom * congestion->capacity);
	if (limit->rate > 0)
		limit->free_at = MAX(limit->free_at, now + drain_time(congestion));
	congestion->drained_at = limit->free_at;
}

/* Only a pace that has been tried and answered earns a faster one. */
static void speed_up(struct congestion *congestion)
{
	double pace = congestion->limit.rate;
	double progress =
		MIN(nanos_to_seconds(congestion->gauge.answered.sent_at - congestion->slowed_at) /
	                    congestion->probe_time,
	            3);
	double target = headroom * congestion->capacity * exp(progress * progress * progress);

	/* A queue may show late or pass for other traffic's, so what arrives is a bound. */
	target = MIN(target, 2 * gauge_delivery_rate(&congestion->gauge));
	set_rate(congestion, CLAMP(target, pace, pace * steepest_step));
}

void pacing_adopt(struct congestion *congestion, const struct throughput *throughput, nanos now)
{
	double pace = congestion->limit.rate;
	/* A queue that began before the last slowing is already being drained by it. */
	bool is_new = throughput->since > congestion->slowed_at;

	/* So low a rate only reflects how little the link sent, and slowing would lower it more. */
	if (now < congestion->contested_until &&
	    MAX(pace, throughput->rate) < CONGESTION_THINNEST_PATH)
		return;
	if (pace == 0)
		slow_down(congestion, throughput->rate, now);
	else if (is_new ? !throughput->is_draining : throughput->rate < pace * 3 / 4)
		slow_down(congestion, MIN(throughput->rate, pace / headroom), now);
}

/* One late mark may have waited for a busy machine. A queue of the link's own lasts, and grows. */
static bool is_queue_building(const struct congestion *congestion, nanos former_queueing)
{
	return former_queueing > most_usual_queueing(congestion) &&
	       congestion->gauge.answered.queueing >= former_queueing;
}

void pacing_probe(struct congestion *congestion, nanos former_queueing, nanos now)
{
	const struct mark *answered = &congestion->gauge.answered;

	if (answered->sent_at <= congestion->slowed_at || !answered->was_limited)
		return;
	if (!pacing_sees_queue(congestion))
		speed_up(congestion);
	else if (is_probing(congestion) && is_queue_building(congestion, former_queueing))
		slow_down(congestion, MAX(congestion->capacity, congestion->limit.rate / 2), now);
}

void pacing_raise(struct congestion *congestion, double capacity)
{
	if (congestion->limit.rate == 0 || headroom * capacity <= congestion->limit.rate)
		return;
	congestion->capacity = capacity;
	congestion->probe_time = shortest_probe_time;
	set_rate(congestion, headroom * capacity);
}

void pacing_stand_ground(struct congestion *congestion, nanos now)
{
	const struct mark *answered = &congestion->gauge.answered;
	/* The link's own bytes are given the time that a very thin path would take. */
	double own_seconds = (double)answered->unanswered / (CONGESTION_THINNEST_PATH / 3.0);
	nanos others = answered->queueing - nanos_from_seconds(own_seconds);

	if (congestion->limit.rate == 0 || others < CLEAR_CONTEST)
		return;
	congestion->contested_until = now + CONTEST_MEMORY;
	congestion->usual_queueing = MAX(congestion->usual_queueing, others);
	pacing_raise(congestion, CONGESTION_THINNEST_PATH);
}
