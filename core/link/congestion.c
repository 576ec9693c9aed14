#include "core/link/congestion.h"

#include <math.h>

enum {
	/* The thinnest link that is planned for, 16 kbit/s, carries this in a second. */
	FIRST_WINDOW = 2048,
	/* More than this, beyond what a long path holds, makes no link faster. */
	FULL_WINDOW = 256 * 1024,
	/* An answer costs a packet each way, so marks are this far apart unless there is a queue.
	 */
	MARK_SPACING = 1024,
};

#define MARK_INTERVAL (40 * MILLISECOND)
#define ANSWER_PATIENCE (250 * MILLISECOND)
#define LONGEST_DRAIN SECOND

/* Above this rate, in bytes a second, headers do not matter, and the window alone does the work. */
static const double fastest_pace = 1e6;
static const double slowest_pace = 200;
static const double widest_path = 1e8;
/* The share of the measured rate that is used at first, so that the queue stays empty. */
static const double headroom = 0.9;
/* The pace passes the measured rate after half of this many seconds, and then climbs steeply. */
static const double probe_time = 6;
static const double steepest_step = 1.25;

void congestion_init(struct congestion *congestion)
{
	*congestion = (struct congestion){.window = FIRST_WINDOW, .overdue_at = NEVER};
}

bool congestion_is_mark_due(const struct congestion *congestion, nanos now)
{
	uint64_t unmarked = congestion->sent - congestion->latest_mark.bytes;

	if (unmarked >= (congestion->limit.rate > 0 ? MAX(congestion->window / 4, MARK_SPACING)
	                                            : congestion->window / 4))
		return true;
	return now - congestion->latest_mark.sent_at >= MARK_INTERVAL &&
	       (unmarked >= MARK_SPACING || gauge_sees_queue(&congestion->gauge));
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
	congestion->latest_mark = (struct mark){congestion->sent, node_bytes, now,
	                                        .was_limited = congestion->is_limited};
	congestion->is_limited = false;
	gauge_add_mark(&congestion->gauge, &congestion->latest_mark);
	await_oldest_answer(congestion);
}

static double round_trip_seconds(const struct congestion *congestion)
{
	return nanos_to_seconds(gauge_round_trip(&congestion->gauge));
}

static void set_rate(struct congestion *congestion, double rate)
{
	congestion->limit.rate = rate < fastest_pace ? MAX(rate, slowest_pace) : 0;
	congestion->window = FIRST_WINDOW + (uint64_t)(MIN(rate, widest_path) *
	                                               (2 * round_trip_seconds(congestion) + 0.1));
}

static void slow_down(struct congestion *congestion, double rate, nanos now)
{
	double unanswered = (double)(congestion->sent - congestion->gauge.answered.bytes);

	congestion->capacity =
		MAX(congestion->limit.rate > 0 ? MIN(rate, congestion->limit.rate) : rate,
	            slowest_pace);
	congestion->slowed_at = now;
	set_rate(congestion, headroom * congestion->capacity);
	nanos drain = nanos_from_seconds(unanswered / congestion->capacity -
	                                 round_trip_seconds(congestion));

	if (congestion->limit.rate > 0)
		congestion->limit.free_at =
			MAX(congestion->limit.free_at, now + MIN(drain, LONGEST_DRAIN));
}

static void speed_up(struct congestion *congestion, nanos now)
{
	double progress = MIN(nanos_to_seconds(now - congestion->slowed_at) / probe_time, 3);
	double target = headroom * congestion->capacity * exp(progress * progress * progress);

	set_rate(congestion,
	         CLAMP(target, congestion->limit.rate, congestion->limit.rate * steepest_step));
}

/* Only a window that has been filled, and has then been answered promptly to its end, is proved. */
static void widen_window(struct congestion *congestion)
{
	const struct mark *answered = &congestion->gauge.answered;
	double round_trip = round_trip_seconds(congestion);

	if (!congestion->window_proved_at && (congestion->is_limited || answered->was_limited))
		congestion->window_proved_at = congestion->latest_mark.bytes;
	if (!congestion->window_proved_at || answered->bytes < congestion->window_proved_at)
		return;
	congestion->window_proved_at = 0;
	/* On a long path each step takes long, so there the steps are larger. */
	if (answered->queueing < ANSWER_PATIENCE / 2)
		congestion->window = MIN(congestion->window * (round_trip > 0.02 ? 4 : 2),
		                         FULL_WINDOW + (uint64_t)(widest_path * round_trip));
}

bool congestion_take_answer(struct congestion *congestion, nanos arrival, nanos now,
                            struct throughput *throughput)
{
	struct gauge *gauge = &congestion->gauge;

	gauge_take_answer(gauge, arrival, now);
	await_oldest_answer(congestion);
	if (gauge_take_throughput(gauge, throughput)) {
		/* A queue from before the last slowing is still being dealt with by that. */
		if (throughput->since > congestion->slowed_at
		            ? !throughput->is_draining || congestion->limit.rate == 0
		            : throughput->rate < congestion->limit.rate / 2)
			slow_down(congestion, throughput->rate, now);
		return true;
	}
	bool has_backlog =
		gauge->queue_start.sent_at && gauge->queue_start.bytes != gauge->answered.bytes;

	if (congestion->limit.rate == 0)
		widen_window(congestion);
	else if (gauge->answered.was_limited && !has_backlog)
		speed_up(congestion, now);
	return false;
}
