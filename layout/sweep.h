/* A sweep visits all of a member's placements. There may be millions, so it runs in slices. */
#pragma once

#include "layout/state.h"

/*
 * Calls `visit` for each of the member's placements, after any sweeps that were started earlier.
 * The visitor may free any placement.
 */
void sweep_start(struct layout *layout, struct layout_member *member, placement_visitor *visit);

/*
 * Replaces a removed member's sweeps with this last one. The member is freed with its last
 * placement.
 */
void sweep_finally(struct layout *layout, struct layout_member *member, placement_visitor *visit);
