/* The update queues that UpStream (ETH Zurich) compares: FIFO, IN-PLACE and LINECUTTING. */
#include "core/experiments/algorithms.h"
#include "core/experiments/spool.h"
#include "core/forwarding/overload.h"

static nanos oldest_first(const struct feed *feed)
{
	return feed->wait.since;
}

/* Every update waits, and is sent even if a newer one has come. */
void use_fifo_queue(struct policy *policy)
{
	policy->rank = oldest_first;
	policy->spool = &spool_of_everything;
}

/* A newer update takes the place of the one that waits. */
void use_in_place_queue(struct policy *policy)
{
	policy->rank = oldest_first;
}

/* The head start is capped, so that fast items do not starve. */
static nanos slowest_first(const struct feed *feed)
{
	return feed->wait.since - MIN(feed->wait.slowness, overload_limit(feed->item->node));
}

/* As IN-PLACE, but an item whose values last long cuts the line. */
void use_linecutting_queue(struct policy *policy)
{
	policy->rank = slowest_first;
}
