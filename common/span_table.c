#include "common/span_table.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static guint hash_key(gconstpointer key)
{
	const struct span *span = key;

	return (guint)XXH3_64bits(span->bytes, span->length);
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
