/*
 * Finding an item is mostly waiting for memory: first for the index, and then for the item. Names
 * that come together can share those waits.
 */
#pragma once

#include "base/span.h"

struct source;
struct source_item;

enum { PREFETCH_NAMES = 32 };

/*
 * As source_item_find() for each, and also brings the items into the cache. They last until the
 * node's timers next run. `count` is PREFETCH_NAMES at most.
 */
void source_prefetch(const struct source *source, const struct span *names, size_t count,
                     struct source_item **items);
