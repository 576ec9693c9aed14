/* The holders that stand in, at a standby, for the connections that hold items at the leader. */
#pragma once

#include "source/holder.h"

struct stand_ins *stand_ins_new(struct source *source);
/* Closes the holders, so their items lapse unless the publishers come to this replica in time. */
void stand_ins_free(struct stand_ins *stand_ins);

/* Finds or makes a holder. It lasts until the next call, and for as long as it holds anything. */
struct holder *stand_in_for(struct stand_ins *stand_ins, uint64_t key, uint64_t identity);
