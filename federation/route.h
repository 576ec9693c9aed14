/* Gives each name and expression to a membership, and moves clients when that changes. */
#pragma once

#include "federation/state.h"

void route_init(struct federation *federation);

/* Call when a name may have another owner. The work is done in slices. */
void route_afresh(struct federation *federation);
