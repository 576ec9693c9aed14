/* Numbers by prefix. A name gets the number of the longest prefix that it starts with. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* All zeros is an empty one. */
struct prefix_map {
	GHashTable *numbers;
	size_t longest;
};

/* Returns false, and changes nothing, if it has the prefix already. */
bool prefix_map_add(struct prefix_map *map, const char *prefix, unsigned number);
bool prefix_map_find(const struct prefix_map *map, const char *name, unsigned *number);
void prefix_map_clear(struct prefix_map *map);
