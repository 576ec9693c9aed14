/*
 * Decides how many bytes may be on their way to one client. A value in a kernel or a router can no
 * longer be replaced by a newer one, so the window is what the path delivers in its shortest round
 * trip and a little more. This file makes no system call and reads no clock.
 */
#pragma once

#include "base/nanos.h"

/* What the kernel knows of a path at one moment. The counts run from the connection's start. */
struct path_state {
	nanos time;
	nanos shortest_round_trip;
	uint64_t written;
	uint64_t acknowledged;
	size_t segment_size;
	size_t unsent;          /* of what was written, now */
	uint64_t reader_stalls; /* grows while the reader's own buffer is full */
};

/* How often a window that holds output back needs an update. */
#define WINDOW_UPDATE_INTERVAL (20 * MILLISECOND)

enum { WINDOW_FIRST_SIZE = 4096, WINDOW_SNAPSHOTS = 32 };

/* The most that a path has lately delivered promptly. It outlives the window that saw it. */
struct proof {
	size_t bytes;
	nanos expiry;
};

/* What a path with that proof may have unacknowledged. */
size_t proof_trust(const struct proof *proof, nanos now);

/* All zeros knows nothing yet. The members are private, but for the proof. */
struct window {
	struct proof proof;
	struct path_state latest;
	nanos pace;
	size_t size;
	size_t credit;           /* of a thin window, what may be written at once */
	bool is_stalled;         /* bytes are so overdue that no more may follow */
	nanos drained_at;        /* when it was last empty */
	nanos thin_until;        /* the path has shown that it cannot carry all that is offered */
	nanos excused_until;     /* any delay is the reader's doing, and not the path's */
	unsigned snapshot_count; /* of all that were ever taken; only the latest are kept */
	struct window_snapshot {
		nanos time;
		uint64_t written;
		uint64_t acknowledged;
	} snapshots[WINDOW_SNAPSHOTS];
};

/*
 * A client with a pace is written to only once in that time, so its window must last as long.
 * Returns whether more has been acknowledged.
 */
bool window_update(struct window *window, const struct path_state *path, nanos pace);

/* How many bytes may be written before the next update. */
size_t window_room(const struct window *window);

/* Whether the path has lately been too slow. */
static inline bool window_is_thin(const struct window *window)
{
	return window->latest.time < window->thin_until;
}

/* Whether the round trip is so short that the window can grow to a whole burst in a moment. */
bool window_is_near(const struct window *window);

/* Whether the path is too slow, for now or lately. No sender then waits for it. */
static inline bool window_is_binding(const struct window *window)
{
	return window->is_stalled || window_is_thin(window);
}

/* Whether there is nothing more to learn, so that the window may be dropped. */
bool window_is_settled(const struct window *window);
