#include "layout/recent_values.h"

#include <math.h>
#include <string.h>

/* A prior for the rate: each item starts as if it had made these changes in these seconds. */
static const double presumed_changes = 0.5, presumed_seconds = 2;

static const nanos quick_refill = 10 * MILLISECOND, rest = 100 * MILLISECOND;

/*
 * Drops the older half of the values, and starts a rest if they filled up quickly. No rest starts
 * while values from before the last one are kept, so that the kept values have no gap during a
 * rest.
 */
static void halve(struct recent_values *recent, nanos now, unsigned limit)
{
	unsigned kept = limit / 2;

	memmove(recent->values, recent->values + recent->count - kept, kept * sizeof(double));
	recent->count = kept;
	if (recent->halved_at > recent->rests_until && now - recent->halved_at < quick_refill)
		recent->rests_until = now + rest;
	recent->halved_at = now;
}

void recent_values_add(struct recent_values *recent, double value, nanos now, unsigned limit)
{
	if (recent->count >= limit)
		halve(recent, now, limit);
	if (recent->count == recent->capacity) {
		recent->capacity = MIN(2 * recent->count + 1, limit);
		recent->values = g_renew(double, recent->values, recent->capacity);
	}
	recent->values[recent->count++] = value;
}

void recent_values_clear(struct recent_values *recent)
{
	g_free(recent->values);
	*recent = (struct recent_values){0};
}

double recent_values_rate(const struct recent_values *recent, nanos now)
{
	double seconds = recent->changes > 0 ? nanos_to_seconds(now - recent->since) : 0;

	return (recent->changes + presumed_changes) / (seconds + presumed_seconds);
}

void recent_values_fade(struct recent_values *recent, nanos now)
{
	recent->changes /= 2;
	recent->since += (now - recent->since) / 2;
}

void recent_values_restart(struct recent_values *recent, uint64_t changes, nanos since)
{
	recent->changes = (double)changes;
	recent->since = since;
}

struct replay_counts recent_values_replay(const struct recent_values *recent, double radius,
                                          double tolerance)
{
	/* The margin makes a move of exactly the tolerance count, despite rounding in doubles. */
	const double margin = 1 - 1e-6;
	struct replay_counts replay = {0};
	double held = recent->count > 0 ? recent->values[0] : 0;

	for (unsigned i = 1; i < recent->count; i++) {
		double error = fabs(recent->values[i] - held);
		bool is_sent = error > radius * margin;

		replay.breaches += error > tolerance * margin;
		replay.updates += is_sent;
		held = is_sent ? recent->values[i] : held;
	}
	return replay;
}
