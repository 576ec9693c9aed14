/* The sharded hash table, against a plain array of flags. */
#include "common/table.h"
#include "tests/support/testing.h"

enum { ENTRIES = 20000 };

struct entry {
	uint32_t hash;
	bool is_in;
	bool has_moved; /* in or out, during the walk */
	unsigned visits;
};

/* Only the bits of `mask` differ between the hashes. */
static struct entry *entries_new(uint32_t mask)
{
	struct entry *entries = g_new0(struct entry, ENTRIES);

	for (size_t i = 0; i < ENTRIES; i++)
		entries[i].hash = table_hash_number(i) & mask;
	return entries;
}

static void set_in(struct table *table, struct entry *entry, bool is_in)
{
	if (is_in && !entry->is_in)
		table_add(table, entry->hash, entry);
	if (!is_in && entry->is_in)
		table_remove(table, entry->hash, entry);
	entry->has_moved |= entry->is_in != is_in;
	entry->is_in = is_in;
}

static void change_at_random(struct table *table, struct entry *entries, GRand *random, int changes,
                             double share_in)
{
	for (int i = 0; i < changes; i++)
		set_in(table, &entries[g_rand_int_range(random, 0, ENTRIES)],
		       g_rand_double(random) < share_in);
}

static void assert_holds_those_in(const struct table *table, const struct entry *entries)
{
	uint32_t count = 0;

	for (const struct entry *entry = entries; entry < entries + ENTRIES; entry++) {
		assert_ptr_equal(table_find(table, entry->hash, table_is_same, entry),
		                 entry->is_in ? entry : NULL);
		count += entry->is_in;
	}
	assert_int_equal(table->count, count);
}

static void table_finds_its_entries_as_it_grows_and_shrinks(void **state)
{
	static const uint32_t masks[] = {UINT32_MAX, 0x0000ffff, 0xffc00000};
	static const double shares_in[] = {1, 0.5, 0.02, 0.9, 0};
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (size_t i = 0; i < G_N_ELEMENTS(masks); i++) {
		g_autofree struct entry *entries = entries_new(masks[i]);
		struct table table = {0};

		for (size_t phase = 0; phase < G_N_ELEMENTS(shares_in); phase++) {
			change_at_random(&table, entries, random, i ? ENTRIES / 8 : 3 * ENTRIES,
			                 shares_in[phase]);
			assert_holds_those_in(&table, entries);
		}
		for (size_t each = 0; each < ENTRIES; each++)
			set_in(&table, &entries[each], false);
		assert_null(table.shards);
	}
}

static void walk_gives_each_entry_that_stays_once(void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(2);
	g_autoptr(GPtrArray) step = g_ptr_array_new();

	for (int grows = 0; grows < 2; grows++) {
		g_autofree struct entry *entries = entries_new(UINT32_MAX);
		struct table table = {0};

		change_at_random(&table, entries, random, ENTRIES, grows ? 0.2 : 1);
		for (size_t i = 0; i < ENTRIES; i++)
			entries[i].has_moved = false;
		for (struct table_walk walk = {0}; table_step(&table, &walk, step);) {
			assert_in_range(step->len, 0, 512);
			for (guint i = 0; i < step->len; i++)
				((struct entry *)step->pdata[i])->visits++;
			change_at_random(&table, entries, random, 1000, grows ? 0.9 : 0.1);
		}
		for (const struct entry *entry = entries; entry < entries + ENTRIES; entry++)
			assert_in_range(entry->visits, entry->is_in && !entry->has_moved,
			                entry->is_in || entry->has_moved);
		table_clear(&table);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(table_finds_its_entries_as_it_grows_and_shrinks),
		cmocka_unit_test(walk_gives_each_entry_that_stays_once),
	};

	return cmocka_run_group_tests_name("hash table", tests, NULL, NULL);
}
