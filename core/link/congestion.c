#include "core/link/congestion.h"

#include <math.h>

enum {
	/* One packet, which takes most of a second at 16 kbit/s. */
	FIRST_WINDOW = 1280,
	/* More than this, beyond what a long path holds, makes no link faster. */
	FULL_WINDOW = 256 * 1024,
	/* An answer costs a packet each way, so marks are this far apart unless there is a queue.
	 */
	MARK_SPACING = 1024,
	PACKETS_PER_LONG_ROUND_TRIP = 16,
};

#define MARK_INTERVAL (40 * MILLISECOND)
#define ANSWER_PATIENCE (250 * MILLISECOND)

#define LONG_ROUND_TRIP (40 * MILLISECOND)
#define JITTER (5 * MILLISECOND)
/* TCP acknowledges input in a packet of its own, unless it has something to send within this. */
#define DELAYED_ACKNOWLEDGEMENT (40 * MILLISECOND)

/* Above this rate, in bytes a second, headers do not matter, and the window alone does the work. */
static const double fastest_pace = 1e6;
static const double thinnest_planned = 2000;
static const double slowest_pace = 200;
static const double widest_path = 1e8;
/* The share of the measured rate that is used at first, so that the queue stays empty. */
static const double headroom = 0.9;
/* The pace passes the measured rate after half of the probe time, and then climbs steeply. */
static const double shortest_probe_time = 3, longest_probe_time = 6;
static const double steepest_step = 1.25;

void congestion_init(struct congestion *congestion)
{
	*congestion = (struct congestion){.window = FIRST_WINDOW, .overdue_at = NEVER};
}

void congestion_restart(struct congestion *congestion)
{
	struct gauge *gauge = &congestion->gauge;

	gauge_clear(gauge);
	gauge->answered = (struct mark){.bytes = congestion->sent};
	congestion->latest_mark = gauge->answered;
	congestion->window = FIRST_WINDOW;
	congestion->window_proved_at = 0;
	congestion->overdue_at = NEVER;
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

void congestion_note_wait(struct congestion *congestion)
{
	congestion->next_mark.was_limited = true;
}

static bool sees_queue(const struct congestion *congestion)
{
	return congestion->gauge.answered.queueing > 2 * congestion->usual_queueing + JITTER;
}

/* Above the rate that it has measured. */
static bool is_probing(const struct congestion *congestion)
{
	return congestion->limit.rate > congestion->capacity;
}

bool congestion_is_mark_due(const struct congestion *congestion, nanos now)
{
	uint64_t unmarked = congestion->sent - congestion->latest_mark.bytes;
	/* Below the measured rate, a wait as long as one burst takes is no sign of trouble. */
	bool is_watchful = is_probing(congestion)
	                           ? sees_queue(congestion) || congestion->next_mark.was_limited
	                           : congestion->gauge.answered.queueing >
	                                     JITTER + rate_limit_burst_time(&congestion->limit);

	if (congestion_window_left(congestion) == 0 ||
	    unmarked >= MAX(congestion->window / 4, congestion->limit.rate > 0 ? MARK_SPACING : 0))
		return true;
	return now - congestion->latest_mark.sent_at >= MARK_INTERVAL &&
	       (unmarked >= MARK_SPACING || is_watchful);
}

static void await_oldest_answer(struct congestion *congestion)
{
	nanos since = gauge_waiting_since(&congestion->gauge);

	/* A mark that follows no bytes only asks for a sign of life. */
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
	mark->sent_at = now;
	congestion->latest_mark = *mark;
	*mark = (struct mark){.acknowledgements = mark->acknowledgements};
	gauge_add_mark(&congestion->gauge, &congestion->latest_mark);
	/* A full window costs a long path a long stall, so there half of one is put to the proof.
	 */
	if (!congestion->window_proved_at &&
	    congestion_window_left(congestion) <=
	            (is_long_path(congestion) ? congestion->window / 2 : CONGESTION_CLOSEST_MARKS))
		congestion->window_proved_at = congestion->sent;
	await_oldest_answer(congestion);
}

static double round_trip_seconds(const struct congestion *congestion)
{
	return nanos_to_seconds(gauge_round_trip(&congestion->gauge));
}

static void set_rate(struct congestion *congestion, double rate)
{
	congestion->limit.rate = rate < fastest_pace ? MAX(rate, slowest_pace) : 0;
	congestion->window =
		2 * MARK_SPACING +
		(uint64_t)(MIN(rate, widest_path) * (2 * round_trip_seconds(congestion) + 0.1));
}

static void slow_down(struct congestion *congestion, double rate, nanos now)
{
	double unanswered = (double)(congestion->sent - congestion->gauge.answered.bytes);
	bool is_confirmed = congestion->limit.rate > 0 && rate > congestion->capacity / 2 &&
	                    rate < congestion->capacity * 2;

	congestion->probe_time = is_confirmed ? MIN(2 * congestion->probe_time, longest_probe_time)
	                                      : shortest_probe_time;
	congestion->capacity = MAX(rate, slowest_pace);
	congestion->slowed_at = now;
	set_rate(congestion, headroom * congestion->capacity);
	/* Both overrate the queue at times: one when the kernel has joined packets, one as it is
	 * old. */
	nanos drain = MIN(nanos_from_seconds(unanswered / congestion->capacity -
	                                     round_trip_seconds(congestion)),
	                  2 * congestion->gauge.answered.queueing);

	/* A shaper passes a packet at once only if it has had the time to save up for it. */
	if (congestion->limit.rate > 0)
		congestion->limit.free_at =
			MAX(congestion->limit.free_at,
		            now + MIN(MAX(drain, 0) + rate_limit_burst_time(&congestion->limit),
		                      CONGESTION_LONGEST_PAUSE));
}

static void speed_up(struct congestion *congestion, nanos now)
{
	double progress =
		MIN(nanos_to_seconds(now - congestion->slowed_at) / congestion->probe_time, 3);
	double target = headroom * congestion->capacity * exp(progress * progress * progress);

	set_rate(congestion,
	         CLAMP(target, congestion->limit.rate, congestion->limit.rate * steepest_step));
}

/* Only a window that has been filled, and has then been answered promptly to its end, is proved. */
static void widen_window(struct congestion *congestion)
{
	const struct mark *answered = &congestion->gauge.answered;
	double round_trip = round_trip_seconds(congestion);

	if (!congestion->window_proved_at || answered->bytes < congestion->window_proved_at)
		return;
	congestion->window_proved_at = 0;

	if (answered->queueing < ANSWER_PATIENCE / 2)
		congestion->window = MIN(congestion->window * (is_long_path(congestion) ? 3 : 2),
		                         FULL_WINDOW + (uint64_t)(widest_path * round_trip));
}

static void adjust_pace(struct congestion *congestion, nanos now)
{
	const struct mark *answered = &congestion->gauge.answered;

	if (answered->sent_at <= congestion->slowed_at)
		return;
	if (!is_probing(congestion))
		congestion->usual_queueing +=
			(MIN(answered->queueing, 2 * congestion->usual_queueing + JITTER) -
		         congestion->usual_queueing) /
			4;
	if (is_probing(congestion) && sees_queue(congestion) && answered->was_limited)
		slow_down(congestion, MAX(congestion->capacity, congestion->limit.rate / 2), now);
	else if (answered->was_limited && !sees_queue(congestion))
		speed_up(congestion, now);
}

/* A long path holds more than the first window, even if it is thin. */
static void fit_path(struct congestion *congestion)
{
	uint64_t held = (uint64_t)(thinnest_planned * round_trip_seconds(congestion));

	congestion->packet_gap = is_long_path(congestion) ? gauge_round_trip(&congestion->gauge) /
	                                                            PACKETS_PER_LONG_ROUND_TRIP
	                                                  : 0;
	/* Until its rate is known, a link with a queue gathers for a part of what that would take.
	 */
	if (congestion->limit.rate == 0 && congestion->gauge.answered.queueing > LONG_ROUND_TRIP)
		congestion->packet_gap =
			MAX(congestion->packet_gap,
		            MIN(congestion->gauge.answered.queueing / 3, LONG_ROUND_TRIP));
	congestion->window = MAX(congestion->window, FIRST_WINDOW + held);
}

bool congestion_take_answer(struct congestion *congestion, const struct link_answer *answer,
                            nanos now, struct throughput *throughput)
{
	double rate = congestion->limit.rate;

	gauge_take_answer(&congestion->gauge, answer, now);
	await_oldest_answer(congestion);
	fit_path(congestion);
	if (gauge_take_throughput(&congestion->gauge, throughput)) {
		/* A queue from before the last slowing is still being dealt with by that. */
		bool is_new = throughput->since > congestion->slowed_at;

		if (is_new ? !throughput->is_draining || rate == 0 : throughput->rate < rate / 2)
			slow_down(congestion,
			          rate > 0 ? MIN(throughput->rate, rate / headroom)
			                   : throughput->rate,
			          now);
		return true;
	}
	if (rate == 0)
		widen_window(congestion);
	else
		adjust_pace(congestion, now);
	return false;
}
