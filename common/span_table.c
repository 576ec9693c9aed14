#include "common/span_table.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

__attribute__((flatten)) uint32_t span_hash(struct span span)
{
	return (uint32_t)XXH3_64bits(span.bytes, span.length);
}

static guint hash_key(gconstpointer key)
{
	return span_hash(*(const struct span *)key);
}

static gboolean keys_equal(gconstpointer first, gconstpointer second)
{
	return span_equals(*(const struct span *)first, *(const struct span *)second);
}

GHashTable *span_table_new(GDestroyNotify free_key)
{
	return g_hash_table_new_full(hash_key, keys_equal, free_key, NULL);
}

void *span_table_entry_new(size_t size, struct span key)
{
	struct span *entry = g_malloc0(size + key.length + 1);

	*entry = (struct span){memcpy((char *)entry + size, key.bytes, key.length), key.length};
	return entry;
}
