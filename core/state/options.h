/* How a node is set up, and what it counts. */
#pragma once

#include "core/protocol/message.h"

enum tagging { TAGGING_REPOSITORY, TAGGING_SOURCE };

/* The order in which waiting updates go to dependents. */
enum queue_order { QUEUE_WEIGHTED, QUEUE_FIFO, QUEUE_IN_PLACE, QUEUE_LINECUTTING };

/* What becomes of updates that a node cannot send in time. */
enum shedding { SHEDDING_CHEAPEST, SHEDDING_RANDOM, SHEDDING_NONE };

#define DEFAULT_SOURCE_NAME "source"

struct node_options {
	unsigned degree;
	nanos stale_after; /* 0 means 2s at a source, and the source's at a repository */
	/*
	 * If not 0, the node starts one MESSAGE_UPDATE in this time at most, and the host is to add
	 * it to the update's journey.
	 */
	nanos send_cost;
	double bandwidth; /* the most bytes a second that it sends to other nodes, or 0 */
	/* For simulations in which nothing fails, where heartbeats would change nothing. */
	bool without_heartbeats;
	int64_t work_budget; /* 0 means WORK_BUDGET. Tests set less, to force slices. */

	/* Anything but zeros here chooses a published algorithm, from core/experiments/. */
	enum queue_order queue;
	enum shedding shedding;
	bool naive_filter;
};

struct node_stats {
	struct load load;
	uint64_t items;
	uint64_t dependents;
	uint64_t most_dependents; /* in one overlay, at any one time */
	uint64_t doubted;         /* subscriptions that are doubted, and do not have NaN yet */
	uint64_t control_out;
	uint64_t checks;   /* of an update against a dependent's or a tag's tolerance */
	uint64_t replaced; /* updates that a newer one overtook while they waited */
	uint64_t shed;     /* updates held back to relieve an overloaded node */
	uint64_t late;     /* values ignored, as one in their batch was older than its item's */
	uint64_t moves;    /* of an item from a working provider to another */
	uint64_t repairs;  /* of an item whose provider was lost */
	/* Summed over updates_out: the time from becoming due to being sent. */
	nanos staleness;
	/* Summed over clients' copies: how long they existed, and were outside their tolerances. */
	double followed_seconds;
	double lost_seconds;
};

/* The subscriptions that have no good value: they are in doubt, or have NaN. */
static inline uint64_t node_stats_unvouched(struct node_stats stats)
{
	return stats.doubted + stats.load.nan_subscriptions;
}
