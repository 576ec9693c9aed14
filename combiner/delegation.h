/*
 * Has other nodes combine some of an expression's parts, or all, where that saves traffic.
 *
 * A node always starts by combining the parts itself. Once they keep it busy, it asks a source for
 * a plan. What the plan delegates becomes one more part, and is used once it has been vouched for.
 * At the first doubt about it, the node takes the work back.
 *
 * No result can rest on itself, whatever the plans say. A node that feeds one to others delegates
 * only smaller sums of it; or the whole to a source, if it is no source itself.
 */
#pragma once

#include "combiner/combined_item.h"
#include "core/forwarding/feed.h"

/* The delegations of one node. */
struct delegations {
	struct combinations *combinations;
	GHashTable *by_number;
	GHashTable *part_users; /* for their bases */
	uint64_t last_number;
};

void delegations_init(struct delegations *all, struct combinations *combinations);
/* Every delegation must have ended. */
void delegations_clear(struct delegations *all);

/* Call this after one of the item's combinations has been computed. */
void delegation_notice(struct delegations *all, struct combined_item *item);
/* Forgets the item's plan, and withdraws it if `withdraws`. */
void delegation_end(struct combined_item *item, bool withdraws);

/* Takes a MESSAGE_PLAN_INPUT, which came from the source of that overlay. */
void delegations_take_input(struct delegations *all, const struct membership *overlay,
                            const struct plan_input *input);

/* Call before the item answers a feed. */
void delegation_expect_feed(struct combined_item *item);
/* How much of the feed's radius the item's parts may have. The rest saves updates on the feed. */
fixed delegation_radius_for_parts(const struct combined_item *item, const struct feed *feed);
