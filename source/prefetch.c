#include "source/prefetch.h"

#include "base/short_span.h"
#include "common/prefetch.h"
#include "common/span_table.h"
#include "core/forwarding/feed.h"
#include "source/state.h"

/* So many names behind the one that is hashed, what each stage asked for has arrived. */
enum { SLOT_ARRIVES = 8, ITEM_ARRIVES = 16, FOLLOWED_ARRIVES = 17, ALL_ARRIVES = 18 };

enum {
	USUAL_NAME = 8,
	START_OF_PLANNED = 2 * CACHE_LINE, /* which is what layout_observe() touches */
	UNTOUCHED = offsetof(struct source_item, entry.changed_at)
};

static inline void ask_for_slot(struct prefetch *prefetch, size_t index)
{
	uint32_t hash = prefetch->hashes[index] = span_hash(prefetch->names[index]);
	const struct table_shard *shard = table_shard_of(&prefetch->source->items, hash);

	prefetch_bytes(&shard->slots[table_home(shard, hash)], CACHE_LINE);
}

static inline void ask_for_item(struct prefetch *prefetch, size_t index)
{
	prefetch->items[index] =
		table_find(&prefetch->source->items, prefetch->hashes[index], NULL, NULL);
	if (prefetch->items[index])
		prefetch_bytes((char *)prefetch->items[index] + UNTOUCHED,
		               sizeof(struct source_item) - UNTOUCHED + USUAL_NAME);
}

/* Another name may have the same hash. */
static inline void ask_for_followed(struct prefetch *prefetch, size_t index)
{
	const struct source_item *item = prefetch->items[index];

	if (!item || !short_span_equals(source_item_name(item), prefetch->names[index]))
		prefetch->items[index] = NULL;
	else if (item->is_followed)
		prefetch_bytes(item->followed, sizeof(struct followed_item));
}

static inline void ask_for_feed(struct prefetch *prefetch, size_t index)
{
	const struct source_item *item = prefetch->items[index];

	if (!item || !item->is_followed || !item->followed->item.feeds)
		return;
	feed_prefetch(item->followed->item.feeds);
	if (item->followed->planned)
		prefetch_bytes(item->followed->planned, START_OF_PLANNED);
}

/* An index before the first wraps around, and so is past the last. */
static inline size_t take_step(struct prefetch *prefetch)
{
	size_t step = prefetch->steps++;

	if (step < prefetch->count)
		ask_for_slot(prefetch, step);
	if (step - SLOT_ARRIVES < prefetch->count)
		ask_for_item(prefetch, step - SLOT_ARRIVES);
	if (step - ITEM_ARRIVES < prefetch->count)
		ask_for_followed(prefetch, step - ITEM_ARRIVES);
	if (prefetch->has_dependents && step - FOLLOWED_ARRIVES < prefetch->count)
		ask_for_feed(prefetch, step - FOLLOWED_ARRIVES);
	return step;
}

/* One name has no others to wait with. */
void prefetch_start(struct prefetch *prefetch, const struct source *source,
                    const struct span *names, size_t count)
{
	prefetch->source = source;
	prefetch->names = names;
	prefetch->count = count > 1 && source->items.count > 0 ? count : 0;
	prefetch->steps = 0;
	prefetch->has_dependents = source->membership.dependents > 0;
	while (prefetch->count > 0 && prefetch->steps < ALL_ARRIVES)
		take_step(prefetch);
}

__attribute__((flatten)) struct source_item *prefetch_take(struct prefetch *prefetch)
{
	return prefetch->count > 0 ? prefetch->items[take_step(prefetch) - ALL_ARRIVES] : NULL;
}
