#include "common/prefix_map.h"

#include "common/span_table.h"

struct entry {
	struct span prefix;
	unsigned number;
	char bytes[];
};

bool prefix_map_add(struct prefix_map *map, const char *prefix, unsigned number)
{
	struct span key = span_of(prefix);

	if (!map->numbers)
		map->numbers = span_table_new(g_free);
	if (g_hash_table_contains(map->numbers, &key))
		return false;
	struct entry *entry = g_malloc(sizeof(*entry) + key.length);

	*entry = (struct entry){{entry->bytes, key.length}, number};
	memcpy(entry->bytes, prefix, key.length);
	map->longest = MAX(map->longest, key.length);
	return g_hash_table_add(map->numbers, entry);
}

bool prefix_map_find(const struct prefix_map *map, const char *name, unsigned *number)
{
	for (size_t length = strnlen(name, map->longest) + 1; map->numbers && length-- > 0;) {
		const struct entry *entry =
			g_hash_table_lookup(map->numbers, &(struct span){name, length});

		if (entry) {
			*number = entry->number;
			return true;
		}
	}
	return false;
}

void prefix_map_clear(struct prefix_map *map)
{
	g_clear_pointer(&map->numbers, g_hash_table_unref);
	map->longest = 0;
}
