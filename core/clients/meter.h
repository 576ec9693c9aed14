/*
 * Estimates a node's fidelity loss: the share of the time in which its clients' copies are outside
 * their tolerances. The loss has two parts.
 *
 * - A copy may be wrong by the node's own value, as it is NaN or its update waits. The meter finds
 *   those by looking at a few subscriptions at a time.
 * - The node's own value may be behind the source's. Providers send samples of that error
 *   (core/forwarding/sampler.h), and the meter finds the copies that each one would put outside.
 */
#pragma once

#include "core/state/item.h"

struct subscription;

enum { METER_BUCKETS = 12 };

/* In seconds, summed over copies. */
struct meter_tally {
	double followed;
	double lost;
};

struct meter {
	GRand *random;
	GPtrArray *items; /* those with subscriptions */
	guint next_item;
	uint64_t copies;
	nanos scans_at; /* 0 before the node has been told the time */

	struct meter_tally total;
	double most_lost; /* a sample can take loss back, but a counter must never fall */
	struct meter_bucket {
		int64_t number; /* counted from the time 0 */
		struct meter_tally tally;
	} buckets[METER_BUCKETS]; /* of the last minute */
};

struct meter *meter_new(const struct node_options *options);
void meter_free(struct meter *meter);

/* Call just after a subscription has joined the item's audience, or has left it. */
void meter_add_copy(const struct subscription *subscription);
void meter_remove_copy(const struct subscription *subscription);

/* Call once `scans_at` has come, before anything else happens at the new time. */
void meter_scan(struct node *node);

void meter_take_error_sample(const struct item *item, const struct error_sample *sample);

/* Fills in the loss of the last minute, and the totals. */
void meter_read(const struct node *node, struct node_stats *stats);
