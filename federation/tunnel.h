/*
 * A trunk to a node that cannot be dialled, such as one behind NAT. Its bytes travel in a link to a
 * neighbour that is in touch with that node, and the neighbour passes them on without reading them.
 */
#pragma once

#include "core/link/link.h"

/* The node frees the result. Other nodes may open tunnels to this one only if it `takes_calls`. */
struct tunnels *tunnels_new(struct node *node, bool takes_calls);

/* Opens a trunk to `target` through `relay`, which must not be a tunnel itself. */
struct trunk *tunnel_dial(struct tunnels *tunnels, struct trunk *relay, node_id target);
