/*
 * Keeps the queues in kernels and routers short, since a value that waits there cannot be replaced
 * by a newer one. Until a queue shows, a link sends at once, within a window of unanswered bytes
 * that grows while answers are prompt. After that it keeps a pace a little under the rate that got
 * through, which also gathers updates into fewer packets, and now and then tries a faster one.
 */
#pragma once

#include "core/link/gauge.h"
#include "core/link/rate_limit.h"

/* However much a link has sent, it may send again within this. */
#define CONGESTION_LONGEST_PAUSE (700 * MILLISECOND)

/* In bytes a second: the widest and the thinnest path that are planned for. */
#define CONGESTION_WIDEST_PATH 1e8
#define CONGESTION_THINNEST_PATH 2000

/* In bytes. An answer costs a packet each way, so marks are close only when that is needed. */
enum { CONGESTION_MARK_SPACING = 1024, CONGESTION_CLOSEST_MARKS = 256 };

struct congestion {
	struct gauge gauge;
	struct rate_limit limit; /* with no rate until the link has proved to be thin */
	uint64_t sent;           /* bytes, with their headers */
	uint64_t window;
	nanos overdue_at; /* when sending stops for want of an answer; or NEVER */

	struct mark latest_mark;
	struct mark next_mark; /* as far as it is known yet */
	nanos packet_at;       /* when the latest packet began */
	nanos packet_gap;
	nanos input_at;          /* of the oldest input that TCP has not acknowledged, or 0 */
	size_t acknowledgements; /* bytes of TCP's own packets since the latest of this link's */

	double capacity; /* the rate that last got through a queue */
	nanos slowed_at;
	nanos drained_at;          /* when the pause after that ended */
	double probe_time;         /* in seconds; it grows as probes confirm the capacity */
	nanos usual_queueing;      /* from jitter and other traffic, which slowing cannot cure */
	nanos contested_until;     /* other traffic has lately been seen in the queue */
	uint64_t window_proved_at; /* the place in what was sent whose answer widens the window */
};

void congestion_init(struct congestion *congestion);
/* Takes over what an earlier connection found out about the same path, but not its window. */
void congestion_inherit(struct congestion *congestion, const struct congestion *former);

static inline uint64_t congestion_window_left(const struct congestion *congestion)
{
	return congestion->window -
	       MIN(congestion->sent - congestion->gauge.answered.bytes, congestion->window);
}

/* Whether the link has carried large bursts, and shown no queue. */
static inline bool congestion_is_fast(const struct congestion *congestion)
{
	return congestion->limit.rate == 0 &&
	       congestion->window >= 8 * (uint64_t)CONGESTION_MARK_SPACING;
}

/* Whether enough of what was sent has been answered for more to go. */
static inline bool congestion_is_open(const struct congestion *congestion, nanos now)
{
	return congestion_window_left(congestion) > 0 && now < congestion->overdue_at;
}

/* Whether the window is full, with no mark on its way whose answer would open it again. */
static inline bool congestion_lacks_mark(const struct congestion *congestion)
{
	return congestion_window_left(congestion) == 0 &&
	       gauge_waiting_since(&congestion->gauge) == NEVER;
}

/*
 * When the next packet should start at the earliest, if it can wait. On a long path a short pause
 * adds little to the delay, and saves most headers and TCP's own waits for its window.
 */
static inline nanos congestion_gathers_until(const struct congestion *congestion)
{
	return congestion->packet_at + congestion->packet_gap;
}

static inline double congestion_round_trip_seconds(const struct congestion *congestion)
{
	return nanos_to_seconds(gauge_round_trip(&congestion->gauge));
}

bool congestion_is_mark_due(const struct congestion *congestion, nanos now);

static inline bool congestion_wants_mark(const struct congestion *congestion, nanos now)
{
	return congestion->sent - congestion->latest_mark.bytes >= CONGESTION_CLOSEST_MARKS &&
	       congestion_is_mark_due(congestion, now);
}

/* No mark is due until at least so many more bytes have been sent, or time passes. */
uint64_t congestion_bytes_before_mark(const struct congestion *congestion, nanos now);

void congestion_note_input(struct congestion *congestion, nanos now);

/* Call as a packet begins. Returns the bytes that TCP has sent by itself since the last. */
size_t congestion_note_packet(struct congestion *congestion, nanos now);

/* Call when something has to wait for the link. */
static inline void congestion_note_wait(struct congestion *congestion)
{
	congestion->next_mark.was_limited = true;
}

/* Call when a mark has been sent. */
void congestion_mark(struct congestion *congestion, uint64_t node_bytes, nanos now);

/* The oldest mark has been answered. Returns true with a throughput if that was measured. */
bool congestion_take_answer(struct congestion *congestion, const struct link_answer *answer,
                            nanos now, struct throughput *throughput);
