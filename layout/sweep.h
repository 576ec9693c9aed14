/* Passes over all of a member's placements, of which it may have millions. They run in slices. */
#pragma once

#include "layout/state.h"

/*
 * Has each of the member's placements visited. A sweep that is asked for while another runs follows
 * it. The visitor may free any placement.
 */
void sweep_start(struct layout *layout, struct layout_member *member, placement_visitor *visit);

/* Drops the member's other sweeps for this last one. The member is freed with its placements. */
void sweep_finally(struct layout *layout, struct layout_member *member, placement_visitor *visit);
