/*
 * A trunk to a node that cannot be dialled, such as one behind NAT. Its bytes travel in a link to a
 * neighbour that is in touch with that node, and the neighbour passes them on without reading them.
 */
#pragma once

#include "core/link/link.h"

/* The node frees it. Unless it `takes_calls`, no tunnel may end at it. */
struct tunnels *tunnels_new(struct node *node, bool takes_calls);

/* `relay` is a trunk that is no tunnel itself. */
struct trunk *tunnel_dial(struct tunnels *tunnels, struct trunk *relay, node_id target);
