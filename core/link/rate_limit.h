/* Spaces sends out in time so that they keep to a rate. */
#pragma once

#include "base/nanos.h"

/* What a packet costs beside its contents: Ethernet, IP and TCP headers. */
enum { PACKET_HEADER_SIZE = 66, PACKET_CAPACITY = 1448 };

/* All zeros has no limit. */
struct rate_limit {
	double rate;   /* bytes a second */
	nanos free_at; /* when all that was sent has been paid for */
};

/* The bytes that may go together: a few small packets, so that a chance cluster need not wait. */
static inline double rate_limit_burst(const struct rate_limit *limit)
{
	const double fewest_bytes = 400, seconds = 0.02;

	return limit->rate * seconds > fewest_bytes ? limit->rate * seconds : fewest_bytes;
}

/* The time that a burst takes; 0 if there is no limit. */
static inline nanos rate_limit_burst_time(const struct rate_limit *limit)
{
	return limit->rate > 0 ? nanos_from_seconds(rate_limit_burst(limit) / limit->rate) : 0;
}

/* The lower of two rates, of which either may be 0 for no limit. */
static inline double rate_lower(double a, double b)
{
	return a > 0 && (b == 0 || a < b) ? a : b;
}

/* Charges the bytes. Idle time before `since` earns no credit. */
static inline void rate_limit_spend(struct rate_limit *limit, size_t bytes, nanos since)
{
	if (limit->rate > 0)
		limit->free_at = (limit->free_at > since ? limit->free_at : since) +
		                 nanos_from_seconds((double)bytes / limit->rate);
}

/* When the bytes will have crossed a line of that rate, if they reach it at `start`. */
static inline nanos rate_limit_cross(struct rate_limit *line, size_t bytes, nanos start)
{
	rate_limit_spend(line, bytes, start);
	return line->rate > 0 ? line->free_at : start;
}

/* What `size` more bytes cost, with the headers of any packets that they start. */
static inline size_t packet_cost(size_t written, size_t size, size_t header_size)
{
	size_t before = (written + PACKET_CAPACITY - 1) / PACKET_CAPACITY;
	size_t after = (written + size + PACKET_CAPACITY - 1) / PACKET_CAPACITY;

	return size + (after - before) * header_size;
}

/* The bytes that can follow `written` bytes without starting another packet. */
static inline size_t packet_room(size_t written)
{
	return (PACKET_CAPACITY - written % PACKET_CAPACITY) % PACKET_CAPACITY;
}
