/* Asks live nodes what they have sent, which tells when an overlay has drained. */
#pragma once

#include "lab/live/cluster.h"
#include "lab/live/loop.h"

#include <json.h>

/* Summed over all nodes, since they started. */
struct overlay_counters {
	uint64_t updates_in;
	uint64_t updates_out;
	uint64_t deliveries;
};

/*
 * The node's status, for the caller to json_object_put(). All the functions here report their
 * failures to the loop.
 */
json_object *counters_of_node(struct loop *loop, const struct process *node);

/* The statuses of all nodes as one, so that each load is as it is now, and not as last reported. */
json_object *counters_of_overlay(struct loop *loop, const struct cluster *cluster);

/* What the nodes' own meters say, summed over all of them. */
struct overlay_loss {
	double subscriptions;
	double lost_seconds; /* since they started */
};

struct overlay_loss counters_of_loss(struct loop *loop, const struct cluster *cluster);

#define DRAIN_PATIENCE (30 * SECOND)

struct drain {
	nanos longest_hop; /* for which an update may be under way, unseen by any node */
	nanos patience;    /* after which updates that still flow are a failure */
	/* How many copies are outside their tolerance at present. */
	size_t (*violations)(const void *context);
	const void *context;
};

/*
 * Runs the loop until no node has sent or received an update for longer than one can be under way.
 * While any copy is wrong, the silence must last some seconds more. Returns the counters by then.
 */
struct overlay_counters counters_await_drain(struct loop *loop, const struct cluster *cluster,
                                             const struct drain *drain);
