/* Finds a provider at once, for a new need or for a placement that has lost its provider. */
#pragma once

#include "layout/state.h"

/* If no provider is possible yet, the placement is stranded until route_retry() finds one. */
void route_placement(struct layout *layout, struct placement *placement);

/* Strands the placement until a job has routed it. */
void route_later(struct layout *layout, struct placement *placement);

/* Routes every item that `dependent` gets from `provider` another way. */
void route_around(struct layout *layout, struct layout_member *provider,
                  struct layout_member *dependent);

/* Frees slots at full providers, by moving the items on their optional links to the backbone. */
void route_make_room(struct layout *layout);

/* Schedules route_retry() if there are orphans or stranded placements, as there may be room now. */
void route_retry_soon(struct layout *layout);
void route_retry(struct layout *layout);
