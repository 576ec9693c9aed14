#include "source/prefetch.h"

#include "base/short_span.h"
#include "common/span_table.h"
#include "source/state.h"

/* The processor's own caches hold so many items anyway. */
enum { CACHED_ITEMS = 2048, CACHE_LINE = 64 };

static inline void prefetch_bytes(const void *start, size_t size)
{
#pragma GCC unroll 8
	for (size_t offset = 0; offset < size; offset += CACHE_LINE)
		__builtin_prefetch((const char *)start + offset, 1);
	__builtin_prefetch((const char *)start + size - 1, 1);
}

/* Each loop reads what the one before has asked for. */
void source_prefetch(const struct source *source, const struct span *names, size_t count,
                     struct source_item **items)
{
	const struct table *table = &source->items;
	uint32_t hashes[PREFETCH_NAMES];

	for (size_t i = 0; i < count; i++)
		hashes[i] = span_hash(names[i]);
	for (size_t i = 0; i < count && table->count > CACHED_ITEMS; i++)
		table_prefetch(table, hashes[i]);
	for (size_t i = 0; i < count; i++) {
		items[i] = table_find(table, hashes[i], NULL, NULL);
		if (items[i])
			prefetch_bytes(items[i], sizeof(struct source_item));
	}
	for (size_t i = 0; i < count; i++) {
		if (items[i] && !short_span_equals(source_item_name(items[i]), names[i]))
			items[i] = source_item_find(source, names[i]);
		if (items[i] && items[i]->is_followed)
			prefetch_bytes(items[i]->followed, sizeof(struct followed_item));
	}
}
