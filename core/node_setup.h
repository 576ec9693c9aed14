/* How a node is made, and how a source or a repository becomes one of its memberships. */
#pragma once

#include "core/node.h"
#include "core/state/node_state.h"

struct node *node_new(const struct node_options *options, const struct node_host *host);

/* The membership begins an allocation, which the node frees. */
void node_add_membership(struct node *node, struct membership *membership,
                         const struct membership_kind *kind);

/* Adopts the overlay's settings. A source welcomes itself. */
void node_enter_overlay(struct membership *membership, const struct welcome *welcome);
