/*
 * A source that cannot be dialled is reached by tunnels. While it has no relay for those, it dials
 * the nodes whose tunnels have ended.
 */
#pragma once

#include "federation/neighbour.h"

/* Call when the link of a caller that came by a tunnel has ended. */
void call_back_prepare(const struct neighbour *caller);

/* Whether there are call backs although the node has a relay. */
bool call_backs_should_end(const struct federation *federation);
/* Ends them if so. Call this before any neighbour is dialled. */
void call_backs_end_if_due(struct federation *federation);
