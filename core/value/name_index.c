/* A hash table behind a small cache, which finds a busy name in half the time. */
#include "core/value/name_index.h"

#include "common/span_table.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { CACHE_SLOTS = 1024 };

struct slot {
	uint64_t hash;
	struct span *entry;
};

struct name_index {
	GHashTable *entries;
	struct slot cache[CACHE_SLOTS];
};

struct name_index *name_index_new(void)
{
	struct name_index *index = g_new0(struct name_index, 1);

	index->entries = span_table_new(NULL);
	return index;
}

void name_index_free(struct name_index *index)
{
	g_hash_table_unref(index->entries);
	g_free(index);
}

/* Most names are so short that a call to memcmp() would take longer than the comparison. */
static bool is_named(const struct span *entry, struct span name)
{
	enum { HALF = sizeof(uint32_t) };

	if (name.length < HALF || name.length > 2 * HALF || entry->length != name.length)
		return span_equals(*entry, name);
	size_t tail = name.length - HALF;

	return !memcmp(entry->bytes, name.bytes, HALF) &&
	       !memcmp(entry->bytes + tail, name.bytes + tail, HALF);
}

__attribute__((flatten)) void *name_index_find(struct name_index *index, struct span name)
{
	uint64_t hash = XXH3_64bits(name.bytes, name.length);
	struct slot *slot = &index->cache[hash % CACHE_SLOTS];

	if (slot->hash != hash || !slot->entry || !is_named(slot->entry, name))
		*slot = (struct slot){hash, g_hash_table_lookup(index->entries, &name)};
	return slot->entry;
}

void name_index_add(struct name_index *index, void *entry)
{
	g_hash_table_add(index->entries, entry);
}

void name_index_remove(struct name_index *index, void *entry)
{
	const struct span *name = entry;

	index->cache[XXH3_64bits(name->bytes, name->length) % CACHE_SLOTS].entry = NULL;
	g_hash_table_remove(index->entries, entry);
}

guint name_index_count(const struct name_index *index)
{
	return g_hash_table_size(index->entries);
}

GHashTable *name_index_entries(const struct name_index *index)
{
	return index->entries;
}
