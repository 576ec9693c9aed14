/* How long to wait before asking an endpoint again. */
#pragma once

#include "base/nanos.h"

#include <glib.h>

/* Set the first two members, and leave the rest zero. */
struct schedule {
	nanos shortest;
	nanos longest;
	nanos interval;
	nanos floor;   /* the least interval, raised by each 429 */
	double recent; /* activity, in squared tolerances per second */
	double usual;
	unsigned answers;
	unsigned failures;
};

/* `move` is the largest change of any item over the last `elapsed`, in tolerances. */
nanos schedule_after_answer(struct schedule *schedule, double move, nanos elapsed);

/* `is_rate_limited` if the endpoint said so. `asked` is its Retry-After, or 0. */
nanos schedule_after_failure(struct schedule *schedule, bool is_rate_limited, nanos asked);
