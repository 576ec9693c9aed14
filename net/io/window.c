#include "net/io/window.h"

#include <glib.h>

/* How long bytes may queue on a short path. Less would leave a thin link idle between packets. */
#define SHORT_QUEUE (70 * MILLISECOND)
/* A receiver may hold an acknowledgement back for so long. */
#define ACKNOWLEDGEMENT_DELAY (40 * MILLISECOND)
#define THIN_MEMORY (60 * SECOND)
#define PROOF_MEMORY (60 * SECOND)
#define EXCUSE_MEMORY SECOND
#define NEAR_ROUND_TRIP (10 * MILLISECOND)
/* The kernel forgets a shortest round trip after five minutes, and would then count the queue. */
#define DRAIN_INTERVAL (120 * SECOND)

enum {
	FIRST_RATE = 16 * 1024, /* bytes a second, which an unknown path is taken to carry */
	SMALLEST_SIZE = 512,
	SMALLEST_WRITE = SMALLEST_SIZE / 2,
	/* A path that takes this much in SHORT_QUEUE is no longer thin. */
	WHOLE_BURST = 256 * 1024,
};

static size_t outstanding(const struct window *window)
{
	return window->latest.written - window->latest.acknowledged;
}

/* How long bytes may queue. A long path gets more, as news of its queue comes late. */
static nanos queue_time(const struct window *window)
{
	return SHORT_QUEUE + window->latest.shortest_round_trip / 8;
}

/* The time from writing a byte until its acknowledgement, at which the window aims. */
static nanos target(const struct window *window)
{
	return window->latest.shortest_round_trip + queue_time(window) + window->pace;
}

/* What the path delivers in `time`, if it delivers `bytes` in `period`. */
static size_t scale(size_t bytes, nanos time, nanos period)
{
	return (size_t)((double)bytes * (double)time / (double)period);
}

/* The newest snapshot that is at least so old, or else the oldest. There must be one. */
static const struct window_snapshot *snapshot_aged(const struct window *window, nanos age)
{
	const struct window_snapshot *snapshot = NULL;

	for (unsigned back = 1; back <= MIN(window->snapshot_count, WINDOW_SNAPSHOTS); back++) {
		snapshot = &window->snapshots[(window->snapshot_count - back) % WINDOW_SNAPSHOTS];
		if (window->latest.time - snapshot->time >= age)
			break;
	}
	return snapshot;
}

/* Snapshots are spaced so that the oldest is older than any age that is asked for. */
static void add_snapshot(struct window *window)
{
	const struct path_state *path = &window->latest;
	nanos spacing = (target(window) + ACKNOWLEDGEMENT_DELAY) / (WINDOW_SNAPSHOTS - 2);

	if (window->snapshot_count == 0 || path->time - snapshot_aged(window, 0)->time >= spacing)
		window->snapshots[window->snapshot_count++ % WINDOW_SNAPSHOTS] =
			(struct window_snapshot){path->time, path->written, path->acknowledged};
}

/* Whether a byte that was written at least so long ago is still unacknowledged. */
static bool has_waited(const struct window *window, nanos age)
{
	const struct window_snapshot *snapshot = snapshot_aged(window, age);

	return window->latest.time - snapshot->time >= age &&
	       snapshot->written > window->latest.acknowledged;
}

/* What the path has delivered within the last target(). */
static size_t delivered_lately(const struct window *window)
{
	const struct window_snapshot *snapshot = snapshot_aged(window, target(window));

	return scale(window->latest.acknowledged - snapshot->acknowledged, target(window),
	             MAX(window->latest.time - snapshot->time, target(window)));
}

size_t proof_trust(const struct proof *proof, nanos now)
{
	return MAX(now < proof->expiry ? 2 * proof->bytes : 0, WINDOW_FIRST_SIZE);
}

/* A lull disproves nothing, so the best delivery counts until it expires or the path turns thin. */
static void update_proof(struct window *window)
{
	size_t delivered = delivered_lately(window);
	nanos now = window->latest.time;

	if (window_is_thin(window))
		window->proof = (struct proof){0};
	else if (delivered >= window->proof.bytes || now >= window->proof.expiry)
		window->proof = (struct proof){delivered, now + PROOF_MEMORY};
}

/* A window holds at least two segments, as the acknowledgement of a single one may be delayed. */
static size_t first_size(const struct window *window)
{
	return MAX(WINDOW_FIRST_SIZE, 2 * window->latest.segment_size) +
	       scale(FIRST_RATE, window->pace, SECOND);
}

/* A thin path that shows no queue is offered a little more than it has delivered. */
static size_t next_size(const struct window *window)
{
	size_t delivered = delivered_lately(window);

	if (!window_is_thin(window))
		return MAX(proof_trust(&window->proof, window->latest.time), first_size(window));
	if (has_waited(window, target(window)))
		return MAX(delivered, SMALLEST_SIZE);
	if (has_waited(window, target(window) - queue_time(window) / 2))
		return MAX(delivered, window->size);
	return MAX(delivered + delivered / 4, window->size);
}

/*
 * A fast path that has stopped for a moment acknowledges everything at once. A thin one works its
 * backlog off bit by bit.
 */
static bool proves_thin(const struct window *window, const struct path_state *before)
{
	return window->is_stalled && window->latest.time >= window->excused_until &&
	       window->latest.acknowledged > before->acknowledged && outstanding(window) > 0;
}

static void judge(struct window *window, const struct path_state *before)
{
	nanos now = window->latest.time;

	if (proves_thin(window, before)) {
		window->size = SMALLEST_SIZE;
		window->thin_until = now + THIN_MEMORY;
	}
	update_proof(window);
	window->size = next_size(window);
	if (window_is_thin(window) && outstanding(window) >= window->size / 2)
		window->thin_until = now + THIN_MEMORY;
	if (scale(window->size, SHORT_QUEUE, target(window)) >= WHOLE_BURST)
		window->thin_until = 0;
	window->is_stalled = !window_is_thin(window) && now >= window->excused_until &&
	                     has_waited(window, target(window) + ACKNOWLEDGEMENT_DELAY);
}

/*
 * A whole window written at once would queue, and as one packet it would be acknowledged late. So
 * it is handed out bit by bit, slightly faster than the path has been taking it.
 */
static void refill_credit(struct window *window, const struct path_state *before)
{
	size_t per_target = window->size + window->size / 4;
	size_t most = SMALLEST_WRITE +
	              scale(per_target, WINDOW_UPDATE_INTERVAL + window->pace, target(window));
	size_t spent = window->latest.written - MIN(before->written, window->latest.written);

	window->credit -= MIN(spent, window->credit);
	window->credit += scale(per_target, window->latest.time - before->time, target(window));
	window->credit = MIN(window->credit, most);
}

bool window_update(struct window *window, const struct path_state *path, nanos pace)
{
	struct path_state before = window->snapshot_count > 0 ? window->latest : *path;

	window->latest = *path;
	window->pace = pace;
	/* On a long path even a prompt reader's buffer fills, and is then just one more limit. */
	if (path->reader_stalls > before.reader_stalls && path->shortest_round_trip < SHORT_QUEUE)
		window->excused_until = path->time + EXCUSE_MEMORY;
	add_snapshot(window);
	judge(window, &before);
	refill_credit(window, &before);
	if (outstanding(window) == 0 || !window_is_thin(window))
		window->drained_at = path->time;
	return path->acknowledged > before.acknowledged;
}

/* What a limit leaves. A smaller write would be mostly headers. */
static size_t room_within(size_t limit, size_t used)
{
	return used + SMALLEST_WRITE <= limit ? limit - used : 0;
}

size_t window_room(const struct window *window)
{
	size_t room = room_within(window->size, outstanding(window));

	if (window->is_stalled || window->latest.time - window->drained_at >= DRAIN_INTERVAL)
		return 0;
	if (!window_is_thin(window))
		return room;
	/* TCP's congestion control may still be holding earlier bytes back. */
	return MIN(room, room_within(window->credit, window->latest.unsent));
}

bool window_is_near(const struct window *window)
{
	return window->latest.shortest_round_trip <= NEAR_ROUND_TRIP;
}

bool window_is_settled(const struct window *window)
{
	return !window_is_binding(window) &&
	       (outstanding(window) < SMALLEST_SIZE ||
	        (window->latest.time < window->excused_until && delivered_lately(window) == 0));
}
