/*
 * Finding an item is mostly waiting for memory: for the index, then for the item, and then for what
 * follows it. With names that come together, those waits can pass while earlier names are
 * published.
 */
#pragma once

#include "base/span.h"

#include <stdint.h>

struct source;
struct source_item;

enum { PREFETCH_NAMES = 256 };

/* The members are private. */
struct prefetch {
	const struct source *source;
	const struct span *names;
	size_t count;
	size_t steps;
	bool has_dependents;
	uint32_t hashes[PREFETCH_NAMES];
	struct source_item *items[PREFETCH_NAMES];
};

/* `count` is PREFETCH_NAMES at most. The node's timers must not run until the last is taken. */
void prefetch_start(struct prefetch *prefetch, const struct source *source,
                    const struct span *names, size_t count);

/* The item of the next name. NULL says only that it has yet to be found. */
struct source_item *prefetch_take(struct prefetch *prefetch);
