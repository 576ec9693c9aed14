/*
 * With many items, a publish mostly waits for memory: first for the index, and then for the item.
 * Names that come together can share those waits.
 */
#pragma once

#include "base/span.h"

struct source;

enum { PREFETCH_NAMES = 64 };

/* Brings those items into the cache, and changes nothing. `count` is PREFETCH_NAMES at most. */
void source_prefetch(const struct source *source, const struct span *names, size_t count);
