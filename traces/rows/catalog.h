/* The names of a trace's items, numbered from 0 in the order in which they are met. */
#pragma once

#include "core/value/name.h"

struct catalog;

struct catalog *catalog_new(void);
void catalog_free(struct catalog *catalog);

/* Finds a name's number, and adds the name if it is new. Fails if no item can have that name. */
bool catalog_enter(struct catalog *catalog, struct span name, size_t *index, GError **error);

size_t catalog_count(const struct catalog *catalog);
/* Ends in a NUL. */
struct span catalog_name(const struct catalog *catalog, size_t index);
