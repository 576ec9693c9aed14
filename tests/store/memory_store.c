#include "tests/store/memory_store.h"

/* A batch that has at most one record for each id, and none that erases. */
struct memory_store {
	struct batch *contents;
	uint64_t identity;
};

struct memory_store *memory_store_new(void)
{
	return g_memdup2(&(struct memory_store){batch_new(), 77}, sizeof(struct memory_store));
}

void memory_store_set_identity(struct memory_store *store, uint64_t identity)
{
	store->identity = identity;
}

void memory_store_free(struct memory_store *store)
{
	batch_free(store->contents);
	g_free(store);
}

void memory_store_write(struct memory_store *store, const struct batch *batch)
{
	struct batch *contents = store->contents;

	for (guint i = 0; i < batch->records->len; i++) {
		const struct record *record = batch_record(batch, i);

		for (guint j = 0; j < contents->records->len; j++)
			if (batch_record(contents, j)->id == record->id)
				g_array_remove_index_fast(contents->records, j);
		if (record->name.length > 0)
			batch_add_record(contents, record);
	}
	for (guint i = 0; i < batch->deletions->len; i++)
		batch_add_deletion(contents, batch_deletion(batch, i)->name,
		                   batch_deletion(batch, i)->time);
	if (batch->changes_lineage)
		contents->lineage = batch->lineage;
	if (batch->histories) {
		g_clear_pointer(&contents->histories, g_hash_table_unref);
		contents->histories = g_hash_table_ref(batch->histories);
	}
}

static void load_snapshots(gpointer key, gpointer saved, gpointer journal)
{
	journal_load_history(journal, key, saved);
}

struct journal *memory_store_load(const struct memory_store *store, struct source *source)
{
	const struct batch *contents = store->contents;
	struct journal *journal = journal_new(source);
	GError *error = NULL;

	for (guint i = 0; i < contents->records->len; i++) {
		journal_load_record(journal, batch_record(contents, i), &error);
		g_assert_no_error(error);
	}
	for (guint i = 0; i < contents->deletions->len; i++)
		journal_load_deletion(journal, batch_deletion(contents, i)->name,
		                      batch_deletion(contents, i)->time);
	if (contents->histories)
		g_hash_table_foreach(contents->histories, load_snapshots, journal);
	journal_load_lineage(journal, contents->lineage);
	journal_start(journal, store->identity);
	return journal;
}
