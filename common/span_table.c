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
