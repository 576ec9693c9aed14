/* Starts the nodes of a live run, under its cost model. */
#pragma once

#include "lab/live/cluster.h"
#include "lab/live/live.h"
#include "lab/live/loop.h"

/* Repositories join one by one, as in the simulator. The loop watches every node. */
struct cluster *launch_nodes(const struct live_plan *plan, struct loop *loop, GError **error);

/* The longest that the cost model holds one update on one link, in real time. */
nanos launch_longest_hop(const struct live_plan *plan);
