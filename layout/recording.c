#include "layout/recording.h"

#include <math.h>
#include <string.h>

/* A prior for the rate: each item starts as if it had made these changes in these seconds. */
static const double presumed_changes = 0.5, presumed_seconds = 2;

static const nanos quick_refill = 10 * MILLISECOND, rest = 100 * MILLISECOND;

/*
 * Drops the older half of the values, and starts a rest if they filled up quickly. No rest starts
 * while values from before the last one are kept, so that a resting recording has no gap.
 */
static void halve(struct recording *recording, nanos now, unsigned limit)
{
	unsigned kept = limit / 2;

	memmove(recording->values, recording->values + recording->count - kept,
	        kept * sizeof(double));
	recording->count = kept;
	if (recording->halved_at > recording->rests_until &&
	    now - recording->halved_at < quick_refill)
		recording->rests_until = now + rest;
	recording->halved_at = now;
}

void recording_add(struct recording *recording, double value, nanos now, unsigned limit)
{
	if (recording->count >= limit)
		halve(recording, now, limit);
	if (recording->count == recording->capacity) {
		recording->capacity = MIN(2 * recording->count + 1, limit);
		recording->values = g_renew(double, recording->values, recording->capacity);
	}
	recording->values[recording->count++] = value;
}

void recording_clear(struct recording *recording)
{
	g_free(recording->values);
	*recording = (struct recording){0};
}

double recording_rate(const struct recording *recording, nanos now)
{
	double seconds = recording->changes > 0 ? nanos_to_seconds(now - recording->since) : 0;

	return (recording->changes + presumed_changes) / (seconds + presumed_seconds);
}

void recording_fade(struct recording *recording, nanos now)
{
	recording->changes /= 2;
	recording->since += (now - recording->since) / 2;
}

void recording_restart(struct recording *recording, uint64_t changes, nanos since)
{
	recording->changes = (double)changes;
	recording->since = since;
}

struct replay_counts recording_replay(const struct recording *recording, double radius,
                                      double tolerance)
{
	/* The margin makes a move of exactly the tolerance count, despite rounding in doubles. */
	const double margin = 1 - 1e-6;
	struct replay_counts replay = {0};
	double held = recording->count > 0 ? recording->values[0] : 0;

	for (unsigned i = 1; i < recording->count; i++) {
		double error = fabs(recording->values[i] - held);
		bool is_sent = error > radius * margin;

		replay.breaches += error > tolerance * margin;
		replay.updates += is_sent;
		held = is_sent ? recording->values[i] : held;
	}
	return replay;
}
