#include "common/prefix_map.h"

#include "common/span_table.h"

struct entry {
	struct span prefix;
	unsigned number;
};

static void note_length(GArray *lengths, size_t length)
{
	guint place = 0;

	while (place < lengths->len && g_array_index(lengths, size_t, place) > length)
		place++;
	if (place == lengths->len || g_array_index(lengths, size_t, place) < length)
		g_array_insert_val(lengths, place, length);
}

bool prefix_map_add(struct prefix_map *map, const char *prefix, unsigned number)
{
	struct span key = span_of(prefix);

	if (!map->numbers) {
		map->numbers = span_table_new(g_free);
		map->lengths = g_array_new(FALSE, FALSE, sizeof(size_t));
	}
	if (g_hash_table_contains(map->numbers, &key))
		return false;
	struct entry *entry = span_table_entry_new(sizeof(*entry), key);

	entry->number = number;
	note_length(map->lengths, key.length);
	return g_hash_table_add(map->numbers, entry);
}

bool prefix_map_find(const struct prefix_map *map, struct span name, unsigned *number)
{
	for (guint i = 0; map->lengths && i < map->lengths->len; i++) {
		struct span start = {name.bytes, g_array_index(map->lengths, size_t, i)};
		const struct entry *entry = start.length <= name.length
		                                    ? g_hash_table_lookup(map->numbers, &start)
		                                    : NULL;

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
	g_clear_pointer(&map->lengths, g_array_unref);
}
