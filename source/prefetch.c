#include "source/prefetch.h"

#include "base/short_span.h"
#include "common/prefetch.h"
#include "common/span_table.h"
#include "core/forwarding/feed.h"
#include "source/state.h"

enum {
	USUAL_NAME = 8,
	START_OF_PLANNED = 2 * CACHE_LINE, /* what layout_observe() touches */
	UNTOUCHED = offsetof(struct source_item, entry.changed_at)
};

G_ALWAYS_INLINE static inline void prefetch_slot(const struct table *table, uint32_t hash)
{
	const struct table_shard *shard = table_shard_of(table, hash);

	prefetch_bytes(&shard->slots[table_home(shard, hash)], CACHE_LINE);
}

G_ALWAYS_INLINE static inline void prefetch_item(const struct source_item *item)
{
	if (item)
		prefetch_bytes((const char *)item + UNTOUCHED,
		               sizeof(*item) - UNTOUCHED + USUAL_NAME);
}

/* Returns NULL for the item of another name with the same hash. */
static inline struct source_item *prefetch_followed(struct source_item *item, struct span name)
{
	if (!item || !short_span_equals(source_item_name(item), name))
		return NULL;
	if (item->is_followed)
		prefetch_bytes(item->followed, sizeof(struct followed_item));
	return item;
}

G_ALWAYS_INLINE static inline void prefetch_feed(const struct source_item *item)
{
	if (!item || !item->is_followed || !item->followed->item.feeds)
		return;
	feed_prefetch(item->followed->item.feeds);
	if (item->followed->planned)
		prefetch_bytes(item->followed->planned, START_OF_PLANNED);
}

/*
 * Each stage has a tight loop of its own. Among many items even a prefetch waits, for the page
 * table, and such waits overlap only if few instructions lie between them.
 */
__attribute__((flatten)) void prefetch_items(struct source_item **items,
                                             const struct source *source, const struct span *names,
                                             size_t count)
{
	uint32_t hashes[PREFETCH_NAMES];

	/* A single name has no other waits to overlap with. */
	if (count < 2 || source->items.count == 0) {
		for (size_t i = 0; i < count; i++)
			items[i] = NULL;
		return;
	}
	for (size_t i = 0; i < count; i++)
		hashes[i] = span_hash(names[i]);
	for (size_t i = 0; i < count; i++)
		prefetch_slot(&source->items, hashes[i]);
	for (size_t i = 0; i < count; i++)
		items[i] = table_find(&source->items, hashes[i], NULL, NULL);
	for (size_t i = 0; i < count; i++)
		prefetch_item(items[i]);
	for (size_t i = 0; i < count; i++)
		items[i] = prefetch_followed(items[i], names[i]);
	for (size_t i = 0; source->membership.dependents > 0 && i < count; i++)
		prefetch_feed(items[i]);
}
