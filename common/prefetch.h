/* Asks for memory before it is needed, so that the wait for it passes during other work. */
#pragma once

#include <glib.h>

enum { CACHE_LINE = 64 };

/* GCC takes a function that only prefetches to do nothing, and drops a call that is not inlined. */
G_ALWAYS_INLINE static inline void prefetch_bytes(const void *start, size_t size)
{
#pragma GCC unroll 8
	for (size_t offset = 0; offset < size; offset += CACHE_LINE)
		__builtin_prefetch((const char *)start + offset, 1);
	__builtin_prefetch((const char *)start + size - 1, 1);
}
