#include "ingest/pace.h"

#include <math.h>

#define EXPECTED_MOVE 0.4 /* between two requests, in tolerances */
#define LARGEST_MOVE 4.0  /* so that one jump is soon forgotten */
#define MOST_ACTIVITY 4.0 /* as a multiple of what the shortest interval can follow */
#define RECENT_ANSWERS 10
#define USUAL_ANSWERS 100
#define MOST_GROWTH 1.5
#define FLOOR_DECAY 0.98

static nanos within_limits(const struct pace *pace, double interval)
{
	return (nanos)fmin(fmax(interval, (double)MAX(pace->shortest, pace->floor)),
	                   (double)pace->longest);
}

static void average_in(double *activity, double sample, unsigned answers, const struct pace *pace)
{
	double most = MOST_ACTIVITY * pow(EXPECTED_MOVE, 2) / nanos_to_seconds(pace->shortest);

	*activity = fmin(*activity + (sample - *activity) / MIN(answers, pace->answers), most);
}

/*
 * A few recent moves are mostly chance, so the usual activity has twice their weight. The result is
 * capped, so that a lively past cannot hide a real calm.
 */
static double expected_activity(const struct pace *pace)
{
	return fmin((pace->recent + 2 * pace->usual) / 3, 3 * pace->recent);
}

/*
 * A random walk's squared move grows in proportion to time, so the interval is the wanted squared
 * move over the activity. For a steady drift, the same rule converges on the wanted move.
 */
nanos pace_after_answer(struct pace *pace, double move, nanos elapsed)
{
	double sample = pow(fmin(move, LARGEST_MOVE), 2) / nanos_to_seconds(MAX(elapsed, 1));

	pace->answers = MIN(pace->answers + 1, USUAL_ANSWERS);
	average_in(&pace->recent, sample, RECENT_ANSWERS, pace);
	average_in(&pace->usual, sample, USUAL_ANSWERS, pace);
	double activity = expected_activity(pace);
	double ideal = activity > 0 ? pow(EXPECTED_MOVE, 2) / activity * SECOND : INFINITY;

	pace->failures = 0;
	pace->floor = (nanos)((double)pace->floor * FLOOR_DECAY);
	pace->interval = within_limits(pace, fmin(ideal, (double)pace->interval * MOST_GROWTH));
	return pace->interval;
}

nanos pace_after_failure(struct pace *pace, bool is_rate_limited, nanos asked)
{
	if (is_rate_limited && pace->failures == 0)
		pace->floor =
			within_limits(pace, 2.0 * (double)MAX(pace->interval, pace->shortest));
	nanos backoff =
		within_limits(pace, ldexp((double)pace->shortest, (int)MIN(pace->failures, 60)));

	pace->failures++;
	return MAX(backoff, asked);
}
