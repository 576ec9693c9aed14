/* Maps prefixes to numbers. A name gets the number of the longest prefix that it starts with. */
#pragma once

#include "base/span.h"

#include <glib.h>
#include <stdbool.h>

/* All zeros is an empty map. */
struct prefix_map {
	GHashTable *numbers;
	GArray *lengths; /* the prefixes' distinct lengths, from the longest */
};

/* Returns false, and changes nothing, if it has the prefix already. */
bool prefix_map_add(struct prefix_map *map, const char *prefix, unsigned number);
bool prefix_map_find(const struct prefix_map *map, struct span name, unsigned *number);
void prefix_map_clear(struct prefix_map *map);

/* Whether the only prefix is the empty one, so that every name gets the same number. */
static inline bool prefix_map_is_uniform(const struct prefix_map *map)
{
	return map->lengths && g_array_index(map->lengths, size_t, 0) == 0;
}
