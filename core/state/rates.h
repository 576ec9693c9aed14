/* Turns the counts in a node's load, which run from its start, into amounts a second. */
#pragma once

#include "core/protocol/message.h"

enum { LOAD_SNAPSHOTS = 6 };

/* The time that a rate is taken over. */
#define RATE_WINDOW ((LOAD_SNAPSHOTS - 1) * SECOND)

/* Each is the rise in a second of the count with that name in struct load. */
struct rates {
	bool are_known;
	double updates_in;
	double updates_out;
	double deliveries;
	double filtered;
	double bytes_in;
	double bytes_out;
};

/*
 * A node's load at each of the last few seconds. All are from one run of the node, so the counts
 * never fall. All zeros is empty.
 */
struct load_snapshots {
	struct load_snapshot {
		nanos time;
		struct load load;
	} at[LOAD_SNAPSHOTS]; /* the latest first */
	unsigned count;
	nanos next_at; /* when the next is due */
};

void load_snapshots_add(struct load_snapshots *snapshots, const struct load *load, nanos time);

/* The rates over the RATE_WINDOW that ends at `time`, when the node had that load. */
struct rates load_snapshots_rates(const struct load_snapshots *snapshots, const struct load *load,
                                  nanos time);
