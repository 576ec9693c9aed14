/*
 * Finding an item is mostly waiting for memory: for the index, then for the item, and then for what
 * follows it. With names that come together, those waits can overlap.
 */
#pragma once

#include "base/span.h"

struct source;
struct source_item;

enum { PREFETCH_NAMES = 256 };

/*
 * Sets `items` to the item of each name. NULL means only that the caller must look that name up
 * itself. The pointers are good until the node's timers run. `count` is PREFETCH_NAMES at most.
 */
void prefetch_items(struct source_item **items, const struct source *source,
                    const struct span *names, size_t count);
