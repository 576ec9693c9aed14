/*
 * Writes all that a new standby lacks, a slice at a time. The standby gets changes from the start,
 * between the slices, so whichever of the two comes last for an item is the latest.
 */
#pragma once

#include "source/standby/log.h"

struct transfer *transfer_new(struct source *source);
void transfer_free(struct transfer *transfer);

/*
 * Returns the slice's cue. After CUE_ITEMS_SENT, the standby must delete the items that only it has
 * before it gets more. The last slice has CUE_CAUGHT_UP.
 */
enum log_cue transfer_write_slice(struct transfer *transfer, struct log *slice);
bool transfer_has_written_items(const struct transfer *transfer);
