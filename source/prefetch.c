#include "source/prefetch.h"

#include "common/span_table.h"
#include "source/state.h"

/* The processor's nearest caches hold so many items anyway. */
enum { CACHED_ITEMS = 8192, CACHE_LINE = 64 };

static void prefetch_bytes(const void *start, size_t size)
{
	for (size_t offset = 0; offset < size; offset += CACHE_LINE)
		__builtin_prefetch((const char *)start + offset, 1);
	__builtin_prefetch((const char *)start + size - 1, 1);
}

/* Each loop reads what the one before has asked for. */
void source_prefetch(const struct source *source, const struct span *names, size_t count)
{
	uint32_t hashes[PREFETCH_NAMES];
	const struct source_item *items[PREFETCH_NAMES];

	if (source->items.count <= CACHED_ITEMS)
		return;
	for (size_t i = 0; i < count; i++) {
		hashes[i] = span_hash(names[i]);
		table_prefetch(&source->items, hashes[i]);
	}
	for (size_t i = 0; i < count; i++) {
		items[i] = table_find(&source->items, hashes[i], NULL, NULL);
		if (items[i])
			prefetch_bytes(items[i],
			               offsetof(struct source_item, name) + names[i].length);
	}
	for (size_t i = 0; i < count && source->membership.items.count > CACHED_ITEMS; i++)
		if (items[i] && items[i]->is_followed)
			prefetch_bytes(items[i]->followed, sizeof(struct followed_item));
}
