/*
 * Finds out when a node's trunks share one bottleneck, and what that carries. The layout can then
 * relieve it, by having dependents feed each other.
 */
#pragma once

#include "core/link/trunk.h"

struct uplink *uplink_new(double bandwidth);
void uplink_free(struct uplink *uplink);

/* Takes a MESSAGE_ANSWER. Returns false if no mark was waiting for one. */
bool uplink_take_answer(struct trunk *trunk, const struct link_answer *answer);

/* In bytes a second: --bandwidth or what was measured, whichever is less; 0 if there is neither. */
double uplink_rate(const struct node *node);
/* The same for a bottleneck that this trunk does not share with the others. */
double uplink_own_rate(const struct trunk *trunk);
