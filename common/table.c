#include "common/table.h"

/* A full shard splits, unless its hashes are so alike that many splits have not helped. */
enum { FULL_SHARD = 512, GREATEST_DEPTH = 16 };

/* In percent. A shard that leaves this range is resized to the usual load. */
enum { LEAST_LOAD = 20, USUAL_LOAD = 60, GREATEST_LOAD = 80, SPARE_SLOTS = 4 };

static uint32_t capacity_for(uint32_t count, unsigned load)
{
	return (uint32_t)((uint64_t)count * 100 / load);
}

static struct table_shard shard_new(uint32_t count, unsigned depth)
{
	uint32_t capacity = capacity_for(count, USUAL_LOAD) + SPARE_SLOTS;

	return (struct table_shard){g_new0(struct table_slot, capacity), capacity, 0, depth};
}

static void put(struct table_shard *shard, struct table_slot slot)
{
	uint32_t place = table_home(shard, slot.hash);

	while (shard->slots[place].entry)
		place = table_next(shard, place);
	shard->slots[place] = slot;
	shard->count++;
}

/* How many times the table lists the shard. */
static size_t width_of(const struct table *table, const struct table_shard *shard)
{
	return (size_t)1 << (table->depth - shard->depth);
}

/* Lists the shard, to which the hash belongs, in all its places. */
static void store(struct table *table, uint32_t hash, struct table_shard shard)
{
	size_t width = width_of(table, &shard);
	size_t first = (size_t)(table_shard_of(table, hash) - table->shards) & ~(width - 1);

	for (size_t i = first; i < first + width; i++)
		table->shards[i] = shard;
}

static void resize(struct table_shard *shard)
{
	struct table_shard old = *shard;

	*shard = shard_new(old.count, old.depth);
	for (uint32_t place = 0; place < old.capacity; place++)
		if (old.slots[place].entry)
			put(shard, old.slots[place]);
	g_free(old.slots);
}

static void deepen(struct table *table)
{
	size_t count = (size_t)1 << ++table->depth;

	table->shards = g_renew(struct table_shard, table->shards, count);
	for (size_t i = count; i-- > 0;)
		table->shards[i] = table->shards[i / 2];
}

static void split(struct table *table, uint32_t hash)
{
	struct table_shard old = *table_shard_of(table, hash);
	uint32_t bit = 1U << (31 - old.depth), high_count = 0;

	if (old.depth == table->depth)
		deepen(table);
	for (uint32_t place = 0; place < old.capacity; place++)
		high_count += old.slots[place].entry && old.slots[place].hash & bit;
	struct table_shard low = shard_new(old.count - high_count, old.depth + 1);
	struct table_shard high = shard_new(high_count, old.depth + 1);

	for (uint32_t place = 0; place < old.capacity; place++)
		if (old.slots[place].entry)
			put(old.slots[place].hash & bit ? &high : &low, old.slots[place]);
	store(table, hash & ~bit, low);
	store(table, hash | bit, high);
	g_free(old.slots);
}

void table_clear(struct table *table)
{
	for (size_t i = 0; table->shards && i < (size_t)1 << table->depth;
	     i += width_of(table, &table->shards[i]))
		g_free(table->shards[i].slots);
	g_free(table->shards);
	*table = (struct table){0};
}

void table_clear_full(struct table *table, GDestroyNotify free_entry)
{
	g_autoptr(GPtrArray) some = g_ptr_array_new();

	for (struct table_walk walk = {0}; table_step(table, &walk, some);)
		for (guint i = 0; i < some->len; i++)
			free_entry(some->pdata[i]);
	table_clear(table);
}

void table_add(struct table *table, uint32_t hash, void *entry)
{
	if (table->count++ == 0) {
		table->shards = g_new(struct table_shard, 1);
		table->shards[0] = shard_new(0, 0);
	}
	struct table_shard shard = *table_shard_of(table, hash);

	if (capacity_for(shard.count + 1, GREATEST_LOAD) >= shard.capacity)
		resize(&shard);
	put(&shard, (struct table_slot){entry, hash});
	store(table, hash, shard);
	if (shard.count >= FULL_SHARD && shard.depth < GREATEST_DEPTH)
		split(table, hash);
}

static uint32_t distance(const struct table_shard *shard, uint32_t from, uint32_t to)
{
	return to >= from ? to - from : to + shard->capacity - from;
}

/* A search ends at a free slot, so entries whose search passes the gap move back into it. */
static void close_gap(struct table_shard *shard, uint32_t gap)
{
	for (uint32_t place = table_next(shard, gap); shard->slots[place].entry;
	     place = table_next(shard, place)) {
		uint32_t home = table_home(shard, shard->slots[place].hash);

		if (distance(shard, home, place) >= distance(shard, gap, place)) {
			shard->slots[gap] = shard->slots[place];
			gap = place;
		}
	}
	shard->slots[gap].entry = NULL;
}

void table_remove(struct table *table, uint32_t hash, const void *entry)
{
	if (--table->count == 0) {
		table_clear(table);
		return;
	}
	struct table_shard shard = *table_shard_of(table, hash);
	uint32_t place = table_home(&shard, hash);

	for (; shard.slots[place].entry != entry; place = table_next(&shard, place))
		g_assert(shard.slots[place].entry);
	close_gap(&shard, place);
	if (capacity_for(--shard.count, LEAST_LOAD) + SPARE_SLOTS < shard.capacity)
		resize(&shard);
	store(table, hash, shard);
}

bool table_step(const struct table *table, struct table_walk *walk, GPtrArray *entries)
{
	g_ptr_array_set_size(entries, 0);
	if (table->count == 0 || walk->next_hash > UINT32_MAX)
		return false;
	const struct table_shard *shard = table_shard_of(table, (uint32_t)walk->next_hash);

	/* A table that has been emptied and filled again may have wider shards than it had. */
	for (uint32_t place = 0; place < shard->capacity; place++)
		if (shard->slots[place].entry && shard->slots[place].hash >= walk->next_hash)
			g_ptr_array_add(entries, shard->slots[place].entry);
	walk->next_hash = (walk->next_hash | (uint64_t)UINT32_MAX >> shard->depth) + 1;
	return true;
}
