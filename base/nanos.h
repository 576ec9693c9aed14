/* Instants and durations, in nanoseconds. Nothing here reads a clock. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef int64_t nanos;

#define MICROSECOND INT64_C(1000)
#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)
#define NEVER INT64_MAX

static inline nanos nanos_earlier(nanos a, nanos b)
{
	return a < b ? a : b;
}

/* The sum, or NEVER if that is too late to count. The duration is not negative. */
static inline nanos nanos_after(nanos time, nanos duration)
{
	return nanos_earlier(time, NEVER - duration) + duration;
}

/* How far the time is past a multiple of the period, before 1970 too. */
static inline nanos nanos_into(nanos time, nanos period)
{
	nanos rest = time % period;

	return rest < 0 ? rest + period : rest;
}

static inline double nanos_to_seconds(nanos time)
{
	return (double)time / (double)SECOND;
}

static inline nanos nanos_from_seconds(double seconds)
{
	return (nanos)(seconds * (double)SECOND + (seconds < 0 ? -0.5 : 0.5));
}
