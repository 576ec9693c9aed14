/* A store in memory, for sources on virtual time. */
#pragma once

#include "source/journal/journal.h"

struct memory_store;

/* Every new store has the same identity. */
struct memory_store *memory_store_new(void);
/* For a test that must tell stores apart. */
void memory_store_set_identity(struct memory_store *store, uint64_t identity);
void memory_store_free(struct memory_store *store);

void memory_store_write(struct memory_store *store, const struct batch *batch);

/* Gives a new source all that the store holds, and returns its journal, which has been started. */
struct journal *memory_store_load(const struct memory_store *store, struct source *source);
