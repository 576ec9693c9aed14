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
	const char **latest_values;
};

/* No node runs yet. The hooks need no delay, which comes from the scenario. */
struct testbed *testbed_new(const struct workload *workload, const struct source_options *options,
                            struct network_hooks hooks);
void testbed_free(struct testbed *testbed);

/* The source comes first, and is given each item's latest value, or else its first. */
struct site *testbed_start(struct testbed *testbed, unsigned node);
const struct source *testbed_source(const struct testbed *testbed);

/* A source that is dead or frozen gets the latest values when it is back. */
void testbed_publish(struct testbed *testbed, size_t item, const char *text);

/* Faults may overlap: a node is back when the last of them has ended. */
void testbed_begin_fault(struct testbed *testbed, const struct fault *fault);
void testbed_end_fault(struct testbed *testbed, const struct fault *fault);
