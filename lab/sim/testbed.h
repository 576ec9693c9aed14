/* A scenario's nodes in a network, with each copy that they want under a fidelity meter. */
#pragma once

#include "lab/fidelity.h"
#include "lab/sim/network.h"
#include "lab/sim/workload.h"

struct testbed {
	struct network *network;
	struct fidelity *fidelity;
	GPtrArray *sites; /* the dead ones too */
	/* The rest is private. */
	const struct workload *workload;
	struct source_options options;
	struct participant *participants;
	struct mirror *mirrors;
	unsigned *owners; /* of each item */
	const char **latest_values;
};

/* No node runs yet. The hooks need no delay, which comes from the scenario. */
struct testbed *testbed_new(const struct workload *workload, const struct source_options *options,
                            struct network_hooks hooks);
void testbed_free(struct testbed *testbed);

/* Starts a node of the scenario. Start the sources first. */
struct site *testbed_start(struct testbed *testbed, unsigned node);
const struct source *testbed_source(const struct testbed *testbed, unsigned node);

/*
 * Gives each source that has started or thawed the latest values of its items; before the trace
 * starts, these are the first values. Returns false if some source must first learn what it owns.
 */
bool testbed_feed_sources(struct testbed *testbed);
/* Runs the network, and feeds each such source as soon as it can. */
void testbed_run_until(struct testbed *testbed, nanos time);

/* A source that is dead or frozen gets the latest values when it is back. */
void testbed_publish(struct testbed *testbed, size_t item, const char *text);

/* Faults may overlap: a node is back when the last of them has ended. */
void testbed_begin_fault(struct testbed *testbed, const struct fault *fault);
void testbed_end_fault(struct testbed *testbed, const struct fault *fault);
