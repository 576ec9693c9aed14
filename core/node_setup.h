/* How a source or a repository sets up the node that it begins with. */
#pragma once

#include "core/node.h"
#include "core/state/node_state.h"

void node_init(struct node *node, const struct node_kind *kind, const struct node_options *options,
               const struct node_host *host);

/* Adopts the overlay's settings. A source welcomes itself. */
void node_enter_overlay(struct node *node, const struct welcome *welcome);
