#include "ingest/pace.h"

#include <math.h>

#define EXPECTED_MOVE 0.4 /* between two requests, in tolerances */
#define LARGEST_MOVE 4.0  /* so that one jump is soon forgotten */
#define LARGEST_HASTE 4.0 /* past the shortest interval, which is all that is worth remembering */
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
	double most = LARGEST_HASTE * pow(EXPECTED_MOVE, 2) / nanos_to_seconds(pace->shortest);

	*activity = fmin(*activity + (sample - *activity) / MIN(answers, pace->answers), most);
}

/*
 * Most of what a few moves seem to say is chance, so the usual activity counts twice. A real calm
 * must still be believed, however lively the past was.
 */
static double expected_activity(const struct pace *pace)
{
	return fmin((pace->recent + 2 * pace->usual) / 3, 3 * pace->recent);
}

/*
 * A random walk's squared move grows with time, so the interval follows from its rate. A steady
 * drift settles on the same expected move.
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

nanos pace_after_failure(struct pace *pace, bool is_too_often, nanos asked)
{
	if (is_too_often && pace->failures == 0)
		pace->floor =
			within_limits(pace, 2.0 * (double)MAX(pace->interval, pace->shortest));
	nanos backoff =
		within_limits(pace, ldexp((double)pace->shortest, (int)MIN(pace->failures, 60)));

	pace->failures++;
	return MAX(backoff, asked);
}
