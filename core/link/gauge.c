#include "core/link/gauge.h"

/* Short, so that a queue which other traffic keeps full soon counts as part of the path. */
#define MINIMUM_LIFE (4 * SECOND)
#define JITTER (25 * MILLISECOND)
#define SHORTEST_SAMPLE (100 * MILLISECOND)

static nanos add_sample(struct recent_minimum *minimum, nanos sample, nanos now)
{
	if (now >= minimum->turns_at) {
		minimum->former = minimum->turns_at ? minimum->current : sample;
		minimum->current = sample;
		minimum->turns_at = now + MINIMUM_LIFE;
	}
	minimum->current = MIN(minimum->current, sample);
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

bool gauge_sees_queue(const struct gauge *gauge)
{
	return gauge->answered.queueing > JITTER + gauge_round_trip(gauge) / 8;
}

void gauge_take_answer(struct gauge *gauge, nanos arrival, nanos now)
{
	g_autofree struct mark *mark = g_queue_pop_head(&gauge->unanswered);
	nanos outward = arrival - mark->sent_at;
	/* Otherwise the path may have been idle in between, and its rate would be underrated. */
	bool joined_the_queue = mark->sent_at - gauge->answered.sent_at < gauge->answered.queueing;

	add_sample(&gauge->round_trip, now - mark->sent_at, now);
	add_sample(&gauge->homeward, now - arrival, now);
	mark->arrival = arrival;
	mark->queueing = outward - add_sample(&gauge->outward, outward, now);
	gauge->answered = *mark;
	if (!gauge_sees_queue(gauge))
		gauge->queue_start = (struct mark){0};
	else if (!joined_the_queue || !gauge->queue_start.sent_at)
		gauge->queue_start = *mark;
}

bool gauge_take_throughput(struct gauge *gauge, struct throughput *throughput)
{
	const struct mark *first = &gauge->queue_start, *last = &gauge->answered;
	double seconds = nanos_to_seconds(last->arrival - first->arrival);

	if (!first->sent_at || last->arrival - first->arrival < SHORTEST_SAMPLE)
		return false;
	*throughput = (struct throughput){
		.rate = (double)(last->bytes - first->bytes) / seconds,
		.node_rate = (double)(last->node_bytes - first->node_bytes) / seconds,
		.since = first->sent_at,
		.is_draining = last->queueing < first->queueing,
	};
	gauge->queue_start = *last;
	return true;
}
