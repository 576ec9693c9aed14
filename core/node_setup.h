/* How the memberships of a node set themselves up in it. */
#pragma once

#include "core/node.h"
#include "core/state/node_state.h"

/* The membership must be at the start of a g_malloc() block, which the node frees. */
void node_add_membership(struct node *node, struct membership *membership,
                         const struct membership_kind *kind);

/* Adopts the overlay's settings. A source welcomes itself. */
void node_enter_overlay(struct membership *membership, const struct welcome *welcome);

/* Links that are already open keep their present interval between heartbeats. */
void node_set_stale_after(struct node *node, nanos stale_after);
