#include "core/link/gauge.h"

/* Short, so that a queue which other traffic keeps full soon counts as part of the path. */
#define MINIMUM_LIFE (4 * SECOND)
/* Far more than two clocks drift apart in that time. */
#define CLOCK_DRIFT (10 * MILLISECOND)
#define SHORTEST_QUEUE (5 * MILLISECOND)
#define SHORTEST_MEASUREMENT (100 * MILLISECOND)

static const double thin_rate = 20000;

/* Returns the minimum. `most_rise` is how far this measurement can lift it. */
static nanos add_measurement(struct recent_minimum *minimum, nanos measured, nanos most_rise,
                             nanos now)
{
	if (now >= minimum->turns_at) {
		minimum->former = minimum->turns_at ? minimum->current : measured;
		minimum->current = minimum->former + MIN(measured - minimum->former, most_rise);
		minimum->turns_at = now + MINIMUM_LIFE;
	}
	minimum->current = MIN(minimum->current, measured);
	return MIN(minimum->current, minimum->former);
}

void gauge_clear(struct gauge *gauge)
{
	g_queue_clear_full(&gauge->unanswered, g_free);
}

void gauge_add_mark(struct gauge *gauge, const struct mark *mark)
{
	g_queue_push_tail(&gauge->unanswered, g_memdup2(mark, sizeof(*mark)));
}

void gauge_take_answer(struct gauge *gauge, const struct link_answer *answer, nanos now)
{
	g_autofree struct mark *mark = g_queue_pop_head(&gauge->unanswered);
	nanos outward = answer->clock - mark->sent_at;
	/* A queue of the link's own making must not pass for a longer path. */
	nanos most_rise = mark_was_alone(mark) ? NEVER : CLOCK_DRIFT;

	gauge->latest_round_trip = now - mark->sent_at;
	add_measurement(&gauge->round_trip, gauge->latest_round_trip, most_rise, now);
	add_measurement(&gauge->homeward, now - answer->clock, NEVER, now);
	mark->answer = *answer;
	mark->queueing = outward - add_measurement(&gauge->outward, outward, most_rise, now);

	/* If the path may have been idle, what got through says little of what it can carry. */
	nanos least_queueing = MIN(gauge->answered.queueing, mark->queueing);

	if (least_queueing <=
	    MAX(mark->longest_pause, SHORTEST_QUEUE + gauge_round_trip(gauge) / 16))
		gauge->queue_start = *mark;
	gauge->answered = *mark;
}

/*
 * The rate is counted from what the other node received, since a kernel joins the packets that wait
 * in it, and so saves headers that the sender has counted.
 */
bool gauge_take_throughput(struct gauge *gauge, uint64_t fewest_bytes,
                           struct throughput *throughput)
{
	const struct mark *first = &gauge->queue_start, *last = &gauge->answered;
	nanos duration = last->answer.clock - first->answer.clock;

	/* A queue that lasts less than a round trip may be TCP waiting to widen its own window. */
	if (duration < MAX(SHORTEST_MEASUREMENT, gauge_round_trip(gauge)) ||
	    last->answer.received <= first->answer.received ||
	    last->answer.received - first->answer.received < fewest_bytes ||
	    last->bytes == first->bytes)
		return false;
	double bytes = (double)(last->answer.received - first->answer.received) +
	               (double)(last->acknowledgements - first->acknowledgements);
	double share = (double)(last->bytes - first->bytes) /
	               (double)(last->node_bytes - first->node_bytes);
	double rate = bytes / nanos_to_seconds(duration);

	/* A fast link is measured for longer, or a brief lack of CPU would pass for a queue. */
	if (rate > thin_rate && duration < 3 * SHORTEST_MEASUREMENT)
		return false;

	*throughput = (struct throughput){rate, rate / share, first->sent_at,
	                                  .is_draining = last->queueing < first->queueing};
	gauge->queue_start = *last;
	return true;
}

double gauge_delivery_rate(const struct gauge *gauge)
{
	const struct link_answer *first = &gauge->answered.known, *last = &gauge->answered.answer;

	if (last->received <= first->received)
		return 0;
	return (double)(last->received - first->received) /
	       nanos_to_seconds(MAX(last->clock - first->clock, 1));
}
