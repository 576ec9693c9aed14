#include "ingest/schedule.h"

#include <math.h>

#define EXPECTED_MOVE 0.4 /* between two requests, in tolerances */
#define LARGEST_MOVE 4.0  /* so that one jump is soon forgotten */
#define MOST_ACTIVITY 4.0 /* as a multiple of what the shortest interval can follow */
#define RECENT_ANSWERS 10
#define USUAL_ANSWERS 100
#define MOST_GROWTH 1.5
#define FLOOR_DECAY 0.98

static nanos within_limits(const struct schedule *schedule, double interval)
{
	return (nanos)fmin(fmax(interval, (double)MAX(schedule->shortest, schedule->floor)),
	                   (double)schedule->longest);
}

static void average_in(double *activity, double sample, unsigned answers,
                       const struct schedule *schedule)
{
	double most = MOST_ACTIVITY * pow(EXPECTED_MOVE, 2) / nanos_to_seconds(schedule->shortest);

	*activity = fmin(*activity + (sample - *activity) / MIN(answers, schedule->answers), most);
}

/*
 * A few recent moves are mostly chance, so the usual activity has twice their weight. The result is
 * capped, so that a lively past cannot hide a real calm.
 */
static double expected_activity(const struct schedule *schedule)
{
	return fmin((schedule->recent + 2 * schedule->usual) / 3, 3 * schedule->recent);
}

/*
 * A random walk's squared move grows in proportion to time, so the interval is the wanted squared
 * move over the activity. For a steady drift, the same rule converges on the wanted move.
 */
nanos schedule_after_answer(struct schedule *schedule, double move, nanos elapsed)
{
	double sample = pow(fmin(move, LARGEST_MOVE), 2) / nanos_to_seconds(MAX(elapsed, 1));

	schedule->answers = MIN(schedule->answers + 1, USUAL_ANSWERS);
	average_in(&schedule->recent, sample, RECENT_ANSWERS, schedule);
	average_in(&schedule->usual, sample, USUAL_ANSWERS, schedule);
	double activity = expected_activity(schedule);
	double ideal = activity > 0 ? pow(EXPECTED_MOVE, 2) / activity * SECOND : INFINITY;

	schedule->failures = 0;
	schedule->floor = (nanos)((double)schedule->floor * FLOOR_DECAY);
	schedule->interval =
		within_limits(schedule, fmin(ideal, (double)schedule->interval * MOST_GROWTH));
	return schedule->interval;
}

nanos schedule_after_failure(struct schedule *schedule, bool is_rate_limited, nanos asked)
{
	if (is_rate_limited && schedule->failures == 0)
		schedule->floor = within_limits(
			schedule, 2.0 * (double)MAX(schedule->interval, schedule->shortest));
	nanos backoff = within_limits(
		schedule, ldexp((double)schedule->shortest, (int)MIN(schedule->failures, 60)));

	schedule->failures++;
	return MAX(backoff, asked);
}
