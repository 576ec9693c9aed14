/* Finds entries that begin with a struct span, for lookups that every update makes. */
#pragma once

#include "core/value/name.h"

struct name_index;

struct name_index *name_index_new(void);
/* The entries are the caller's. */
void name_index_free(struct name_index *index);

void *name_index_find(struct name_index *index, struct span name);
void name_index_add(struct name_index *index, void *entry);
void name_index_remove(struct name_index *index, void *entry);

guint name_index_count(const struct name_index *index);
/* The entries as a set, to walk. */
GHashTable *name_index_entries(const struct name_index *index);
