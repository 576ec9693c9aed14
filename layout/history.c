#include "layout/history.h"

#include <math.h>
#include <string.h>

/* A prior for the rate: each item starts as if it had made these changes in these seconds. */
static const double presumed_changes = 0.5, presumed_seconds = 2;

static const nanos quick_refill = 10 * MILLISECOND, rest = 100 * MILLISECOND;

/*
 * Drops the older half of the values, and starts a rest if they filled up quickly. No rest starts
 * while values from before the last one are kept, so that a resting history has no gap.
 */
static void halve(struct history *history, nanos now, unsigned limit)
{
	unsigned kept = limit / 2;

	memmove(history->values, history->values + history->count - kept, kept * sizeof(double));
	history->count = kept;
	if (history->halved_at > history->rests_until && now - history->halved_at < quick_refill)
		history->rests_until = now + rest;
	history->halved_at = now;
}

void history_add(struct history *history, double value, nanos now, unsigned limit)
{
	if (history->count >= limit)
		halve(history, now, limit);
	if (history->count == history->capacity) {
		history->capacity = MIN(2 * history->count + 1, limit);
		history->values = g_renew(double, history->values, history->capacity);
	}
	history->values[history->count++] = value;
}

void history_clear(struct history *history)
{
	g_free(history->values);
	*history = (struct history){0};
}

double history_rate(const struct history *history, nanos now)
{
	double seconds = history->changes > 0 ? nanos_to_seconds(now - history->since) : 0;

	return (history->changes + presumed_changes) / (seconds + presumed_seconds);
}

void history_fade(struct history *history, nanos now)
{
	history->changes /= 2;
	history->since += (now - history->since) / 2;
}

void history_restart(struct history *history, uint64_t changes, nanos since)
{
	history->changes = (double)changes;
	history->since = since;
}

struct replay history_replay(const struct history *history, double radius, double tolerance)
{
	/* The margin makes a move of exactly the tolerance count, despite rounding in doubles. */
	const double margin = 1 - 1e-6;
	struct replay replay = {0};
	double held = history->count > 0 ? history->values[0] : 0;

	for (unsigned i = 1; i < history->count; i++) {
		double error = fabs(history->values[i] - held);
		bool is_sent = error > radius * margin;

		replay.breaches += error > tolerance * margin;
		replay.updates += is_sent;
		held = is_sent ? history->values[i] : held;
	}
	return replay;
}
