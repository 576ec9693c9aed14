/* uthash, set up to hash quickly and to report a failed allocation. */
#pragma once

#include "base/short_span.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define HASH_NONFATAL_OOM 1
#define HASH_FUNCTION(key, length, hash) ((hash) = (unsigned)XXH3_64bits(key, length))
#define HASH_KEYCMP(a, b, length) \
	(!short_span_equals((struct span){a, length}, (struct span){b, length}))
#include <uthash.h>
