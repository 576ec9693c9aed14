/*
 * A hash table of pointers, for sets that may reach millions. It is made of small shards, each of
 * which grows, shrinks and splits by itself (extendible hashing), so no call takes long. Unlike
 * GLib's, it can also be walked while it changes, and can fetch its memory ahead of a search.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct table_slot {
	void *entry; /* NULL if the slot is free */
	uint32_t hash;
} __attribute__((packed, aligned(4)));

/* The entries whose hashes start with the same `depth` bits, placed by linear probing. */
struct table_shard {
	struct table_slot *slots;
	uint32_t capacity;
	uint32_t count;
	unsigned depth;
};

/* All zeros is an empty table, and an empty table holds no memory. The entries are the caller's. */
struct table {
	/* By the first `depth` bits of a hash. A shard of a lesser depth is there several times. */
	struct table_shard *shards;
	uint32_t count;
	unsigned depth;
};

/* All zeros is the start. */
struct table_walk {
	uint64_t next_hash;
};

typedef bool table_matcher(const void *entry, const void *key);

/* A hash for a number or an address. Every bit of a hash must be as good as random. */
static inline uint32_t table_hash_number(uint64_t number)
{
	const uint64_t golden_ratio = 0x9e3779b97f4a7c15;

	number *= golden_ratio;
	return (uint32_t)((number ^ number >> 32) * golden_ratio >> 32);
}

void table_clear(struct table *table);
/* Frees each entry too. `free_entry` must not use the table. */
void table_clear_full(struct table *table, GDestroyNotify free_entry);

/* The entry must not be there yet. */
void table_add(struct table *table, uint32_t hash, void *entry);
/* The entry must be there. */
void table_remove(struct table *table, uint32_t hash, const void *entry);

/*
 * Sets `entries` to the next few hundred at most, or returns false at the end. The table may change
 * between steps. An entry that stays in it comes exactly once.
 */
bool table_step(const struct table *table, struct table_walk *walk, GPtrArray *entries);

static inline struct table_shard *table_shard_of(const struct table *table, uint32_t hash)
{
	return &table->shards[(uint64_t)hash << table->depth >> 32];
}

/* Where the search for a hash starts. Multiplying brings up the bits that differ within a shard. */
static inline uint32_t table_home(const struct table_shard *shard, uint32_t hash)
{
	return (uint32_t)((uint64_t)(hash * 0x9e3779b1U) * shard->capacity >> 32);
}

static inline uint32_t table_next(const struct table_shard *shard, uint32_t place)
{
	return place + 1 < shard->capacity ? place + 1 : 0;
}

/* The matcher for a key that is the entry itself. */
static inline bool table_is_same(const void *entry, const void *key)
{
	return entry == key;
}

/* Returns NULL if none matches. If `matches` is NULL, any entry with the hash does. */
static inline void *table_find(const struct table *table, uint32_t hash, table_matcher *matches,
                               const void *key)
{
	if (table->count == 0)
		return NULL;
	const struct table_shard *shard = table_shard_of(table, hash);

	for (uint32_t place = table_home(shard, hash);; place = table_next(shard, place)) {
		struct table_slot slot = shard->slots[place];

		if (!slot.entry || (slot.hash == hash && (!matches || matches(slot.entry, key))))
			return slot.entry;
	}
}
