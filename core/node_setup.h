/* How the memberships of a node set themselves up in it. */
#pragma once

#include "core/node.h"
#include "core/state/node_state.h"

/* The membership begins an allocation, which the node frees. */
void node_add_membership(struct node *node, struct membership *membership,
                         const struct membership_kind *kind);

/* Adopts the overlay's settings. A source welcomes itself. */
void node_enter_overlay(struct membership *membership, const struct welcome *welcome);

/* Links that are open keep the pace of heartbeats that they have. */
void node_set_stale_after(struct node *node, nanos stale_after);
