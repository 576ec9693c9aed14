#include "core/link/congestion.h"

#include "core/link/pacing.h"

enum {
	/* One packet, which takes most of a second at 16 kbit/s. */
	FIRST_WINDOW = 1280,
	/* More than this, beyond what a long path holds, makes no link faster. */
	FULL_WINDOW = 256 * 1024,
	FEW_HEARTBEATS = 400, /* bytes */
	PACKETS_PER_LONG_ROUND_TRIP = 16,
};

#define MARK_INTERVAL (40 * MILLISECOND)
#define ANSWER_PATIENCE (250 * MILLISECOND)
#define LONG_ROUND_TRIP (40 * MILLISECOND)

/* TCP acknowledges input in a packet of its own, unless it has something to send within this. */
#define DELAYED_ACKNOWLEDGEMENT (40 * MILLISECOND)

void congestion_init(struct congestion *congestion)
{
	*congestion = (struct congestion){.window = FIRST_WINDOW, .overdue_at = NEVER};
}

void congestion_inherit(struct congestion *congestion, const struct congestion *former)
{
	congestion->gauge.latest_round_trip = former->gauge.latest_round_trip;
	congestion->gauge.round_trip = former->gauge.round_trip;
	congestion->gauge.outward = former->gauge.outward;
	congestion->gauge.homeward = former->gauge.homeward;
	congestion->limit = former->limit;
	congestion->packet_gap = former->packet_gap;
	congestion->capacity = former->capacity;
	congestion->slowed_at = former->slowed_at;
	congestion->drained_at = former->drained_at;
	congestion->probe_time = former->probe_time;
	congestion->usual_queueing = former->usual_queueing;
	congestion->contested_until = former->contested_until;
}

static void count_acknowledgement(struct congestion *congestion, nanos now)
{
	if (congestion->input_at && now - congestion->input_at > DELAYED_ACKNOWLEDGEMENT) {
		congestion->acknowledgements += PACKET_HEADER_SIZE;
		congestion->input_at = 0;
	}
}

void congestion_note_input(struct congestion *congestion, nanos now)
{
	count_acknowledgement(congestion, now);
	if (!congestion->input_at)
		congestion->input_at = now;
}

size_t congestion_note_packet(struct congestion *congestion, nanos now)
{
	struct mark *next = &congestion->next_mark;

	count_acknowledgement(congestion, now);
	size_t acknowledgements = congestion->acknowledgements;

	next->longest_pause = MAX(next->longest_pause, now - congestion->packet_at);
	next->acknowledgements += acknowledgements;
	congestion->packet_at = now;
	congestion->input_at = 0;
	congestion->acknowledgements = 0;
	return acknowledgements;
}

static bool is_long_path(const struct congestion *congestion)
{
	return gauge_round_trip(&congestion->gauge) >= LONG_ROUND_TRIP;
}

bool congestion_is_mark_due(const struct congestion *congestion, nanos now)
{
	uint64_t unmarked = congestion->sent - congestion->latest_mark.bytes;
	bool is_far = unmarked >= CONGESTION_MARK_SPACING;

	/* A mark goes after each quarter of the window, so that answers keep it from filling. */
	if (congestion_window_left(congestion) == 0 ||
	    (unmarked >= congestion->window / 4 && (is_far || congestion->limit.rate == 0)))
		return true;
	return now - congestion->latest_mark.sent_at >= MARK_INTERVAL &&
	       (is_far || pacing_is_watchful(congestion));
}

uint64_t congestion_bytes_before_mark(const struct congestion *congestion, nanos now)
{
	uint64_t unmarked = congestion->sent - congestion->latest_mark.bytes;

	if (now - congestion->latest_mark.sent_at >= MARK_INTERVAL ||
	    unmarked >= congestion->window / 4)
		return 0;
	return MIN(congestion_window_left(congestion), congestion->window / 4 - unmarked);
}

static void await_oldest_answer(struct congestion *congestion)
{
	nanos since = gauge_waiting_since(&congestion->gauge);

	/* Where bytes cost nothing, as in most simulations, a mark only asks for a sign of life. */
	congestion->overdue_at =
		since == NEVER || congestion->sent == 0 || !gauge_has_answer(&congestion->gauge)
			? NEVER
			: since + gauge_round_trip(&congestion->gauge) * 3 / 2 + ANSWER_PATIENCE;
}

void congestion_mark(struct congestion *congestion, uint64_t node_bytes, nanos now)
{
	struct mark *mark = &congestion->next_mark;

	mark->bytes = congestion->sent;
	mark->node_bytes = node_bytes;
	mark->unanswered = congestion->sent - congestion->gauge.answered.bytes;
	mark->known = congestion->gauge.answered.answer;
	mark->sent_at = now;
	congestion->latest_mark = *mark;
	*mark = (struct mark){.acknowledgements = mark->acknowledgements};
	gauge_add_mark(&congestion->gauge, &congestion->latest_mark);
	/* A long path stalls for long if its window fills, so half full is enough to prove it. */
	if (!congestion->window_proved_at &&
	    congestion_window_left(congestion) <=
	            (is_long_path(congestion) ? congestion->window / 2 : CONGESTION_CLOSEST_MARKS))
		congestion->window_proved_at = congestion->sent;
	await_oldest_answer(congestion);
}

/* The window grows only after it has been filled, and all of it has been answered promptly. */
static void widen_window(struct congestion *congestion)
{
	const struct mark *answered = &congestion->gauge.answered;
	double round_trip = congestion_round_trip_seconds(congestion);

	if (!congestion->window_proved_at || answered->bytes < congestion->window_proved_at)
		return;
	congestion->window_proved_at = 0;
	if (answered->queueing < ANSWER_PATIENCE / 2)
		congestion->window =
			MIN(congestion->window * (is_long_path(congestion) ? 3 : 2),
		            FULL_WINDOW + (uint64_t)(CONGESTION_WIDEST_PATH * round_trip));
}

/* A long path holds more than the first window, even if it is thin. */
static void fit_path(struct congestion *congestion)
{
	uint64_t in_flight =
		(uint64_t)(CONGESTION_THINNEST_PATH * congestion_round_trip_seconds(congestion));

	congestion->packet_gap = is_long_path(congestion) ? gauge_round_trip(&congestion->gauge) /
	                                                            PACKETS_PER_LONG_ROUND_TRIP
	                                                  : 0;
	/* A link with a queue but no known rate spaces its packets by a third of the queueing. */
	if (congestion->limit.rate == 0 && congestion->gauge.answered.queueing > LONG_ROUND_TRIP)
		congestion->packet_gap =
			MAX(congestion->packet_gap,
		            MIN(congestion->gauge.answered.queueing / 3, LONG_ROUND_TRIP));
	congestion->window = MAX(congestion->window, FIRST_WINDOW + in_flight);
}

bool congestion_take_answer(struct congestion *congestion, const struct link_answer *answer,
                            nanos now, struct throughput *throughput)
{
	nanos former_sent_at = congestion->gauge.answered.sent_at;
	nanos former_queueing = congestion->gauge.answered.queueing;

	gauge_take_answer(&congestion->gauge, answer, now);
	await_oldest_answer(congestion);
	fit_path(congestion);
	pacing_learn_usual_queueing(congestion, former_sent_at);

	/* A link that pauses sends only heartbeats, and their rate is not that of its path. */
	uint64_t fewest_bytes = congestion->limit.rate > 0 ? FEW_HEARTBEATS : 0;
	bool is_measured = gauge_take_throughput(&congestion->gauge, fewest_bytes, throughput) &&
	                   pacing_sees_queue(congestion);

	if (is_measured)
		pacing_adopt(congestion, throughput, now);
	else if (congestion->limit.rate > 0)
		pacing_probe(congestion, former_queueing, now);
	else
		widen_window(congestion);
	return is_measured;
}
