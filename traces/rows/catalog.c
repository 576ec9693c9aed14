#include "traces/rows/catalog.h"

#include "common/span_table.h"
#include "core/protocol/limits.h"

struct entry {
	struct span name;
	size_t index;
	char bytes[];
};

struct catalog {
	GHashTable *by_name;
	GPtrArray *by_index;
};

struct catalog *catalog_new(void)
{
	struct catalog *catalog = g_new(struct catalog, 1);

	*catalog = (struct catalog){span_table_new(g_free), g_ptr_array_new()};
	return catalog;
}

void catalog_free(struct catalog *catalog)
{
	g_hash_table_unref(catalog->by_name);
	g_ptr_array_unref(catalog->by_index);
	g_free(catalog);
}

static struct entry *add_entry(struct catalog *catalog, struct span name)
{
	struct entry *entry = g_malloc0(sizeof(*entry) + name.length + 1);

	entry->name = (struct span){memcpy(entry->bytes, name.bytes, name.length), name.length};
	entry->index = catalog_count(catalog);
	g_hash_table_add(catalog->by_name, entry);
	g_ptr_array_add(catalog->by_index, entry);
	return entry;
}

bool catalog_enter(struct catalog *catalog, struct span name, size_t *index, GError **error)
{
	struct entry *entry = g_hash_table_lookup(catalog->by_name, &name);

	if (!entry) {
		if (name.length == 0)
			return error_set(
				error,
				"the row names no item; see --item, or pass --bad-rows skip");
		if (!memchr(name.bytes, '\0', name.length) &&
		    !g_utf8_validate_len(name.bytes, name.length, NULL))
			return error_set(error,
			                 "the item %s is not UTF-8; pass the file's --encoding, "
			                 "like windows-1252",
			                 quote_span(name).text);
		if (!name_check(name, error))
			return false;
		if (catalog_count(catalog) == MAX_ITEMS)
			return error_set(error, "there are more items than the limit of %d",
			                 MAX_ITEMS);
		entry = add_entry(catalog, name);
	}
	*index = entry->index;
	return true;
}

size_t catalog_count(const struct catalog *catalog)
{
	return catalog->by_index->len;
}

struct span catalog_name(const struct catalog *catalog, size_t index)
{
	return ((const struct entry *)catalog->by_index->pdata[index])->name;
}
