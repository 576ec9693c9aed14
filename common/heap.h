/* A priority queue whose entries are embedded in their owners, and can be moved or removed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define OWNER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

/* All zeros is an entry that is in no heap. */
struct heap_entry {
	size_t place;
};

/* The lowest rank comes first, and among equal ranks the lowest ticket. */
struct heap_key {
	int64_t rank;
	uint64_t ticket;
};

/* The keys lie here and not in the entries, so that ordering them reads no other memory. */
struct heap_cell {
	struct heap_key key;
	struct heap_entry *entry;
};

/* All zeros is an empty heap. */
struct heap {
	struct heap_cell *cells; /* from 1 to `count` */
	size_t count;
	size_t capacity;
};

void heap_clear(struct heap *heap);

/* Adds the entry, or moves it. */
void heap_set(struct heap *heap, struct heap_entry *entry, struct heap_key key);
/* Does nothing if the entry is in no heap. */
void heap_remove(struct heap *heap, struct heap_entry *entry);

static inline bool heap_entry_is_set(const struct heap_entry *entry)
{
	return entry->place != 0;
}

static inline struct heap_key heap_key_of(const struct heap *heap, const struct heap_entry *entry)
{
	return heap->cells[entry->place].key;
}

/* The entries in no order, but for the first, which is at index 0. */
static inline struct heap_entry *heap_at(const struct heap *heap, size_t index)
{
	return heap->cells[index + 1].entry;
}

/* The first entry's rank, or INT64_MAX if there is none. */
static inline int64_t heap_lowest_rank(const struct heap *heap)
{
	return heap->count > 0 ? heap->cells[1].key.rank : INT64_MAX;
}
