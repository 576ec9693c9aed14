/* Turns the counts in a node's load, which run from its start, into amounts a second. */
#pragma once

#include "core/protocol/message.h"

enum { LOAD_SNAPSHOTS = 6 };

/* The time that a rate is taken over. */
#define RATE_WINDOW ((LOAD_SNAPSHOTS - 1) * SECOND)

/* Each is a second's worth of the count of that name in struct load. */
struct rates {
	bool are_known;
	double updates_in;
	double updates_out;
	double deliveries;
	double filtered;
	double bytes_in;
	double bytes_out;
};

/* It belongs to one run of one node, so its counts never fall. All zeros is empty. */
struct load_snapshots {
	struct load_snapshot {
		nanos time;
		struct load load;
	} at[LOAD_SNAPSHOTS]; /* the latest first */
	unsigned count;
	nanos next_at; /* when it wants another */
};

void load_snapshots_add(struct load_snapshots *snapshots, const struct load *load, nanos time);

/* The rates that have led to the load that the node had at that time. */
struct rates load_snapshots_rates(const struct load_snapshots *snapshots, const struct load *load,
                                  nanos time);
