#include "source/journal/batch.h"

enum { TEXT_BLOCK = 1024 };

struct batch *batch_new(void)
{
	struct batch *batch = g_new(struct batch, 1);

	*batch = (struct batch){.records = g_array_new(FALSE, FALSE, sizeof(struct record)),
	                        .deletions =
	                                g_array_new(FALSE, FALSE, sizeof(struct deletion_record)),
	                        .texts = g_string_chunk_new(TEXT_BLOCK)};
	return batch;
}

void batch_free(struct batch *batch)
{
	g_array_unref(batch->records);
	g_array_unref(batch->deletions);
	g_string_chunk_free(batch->texts);
	g_clear_pointer(&batch->histories, g_hash_table_unref);
	g_free(batch);
}

static struct span keep(struct batch *batch, struct span text)
{
	if (text.length > 0)
		text.bytes =
			g_string_chunk_insert_len(batch->texts, text.bytes, (gssize)text.length);
	return text;
}

struct record *batch_add_record(struct batch *batch, const struct record *record)
{
	struct record copy = *record;

	copy.name = keep(batch, record->name);
	copy.value = keep(batch, record->value);
	g_array_append_val(batch->records, copy);
	return batch_record(batch, batch->records->len - 1);
}

void batch_add_deletion(struct batch *batch, struct span name, nanos time)
{
	struct deletion_record deletion = {keep(batch, name), time};

	g_array_append_val(batch->deletions, deletion);
}

void batch_set_claims(struct batch *batch, struct span claims)
{
	batch->claims = keep(batch, claims);
}

static int compare_ids(const void *a, const void *b)
{
	int64_t first = ((const struct record *)a)->id, second = ((const struct record *)b)->id;

	return (first > second) - (first < second);
}

void batch_sort(struct batch *batch)
{
	g_array_sort(batch->records, compare_ids);
}

bool batch_has_record(const struct batch *batch, int64_t id)
{
	return g_array_binary_search(batch->records, &(struct record){.id = id}, compare_ids, NULL);
}

void batch_append(struct batch *batch, const struct batch *later)
{
	batch->changes_lineage |= later->changes_lineage;
	if (later->changes_lineage)
		batch->lineage = later->lineage;
	if (later->claims.length > 0)
		batch_set_claims(batch, later->claims);
	for (guint i = 0; i < later->records->len; i++)
		batch_add_record(batch, batch_record(later, i));
	for (guint i = 0; i < later->deletions->len; i++)
		batch_add_deletion(batch, batch_deletion(later, i)->name,
		                   batch_deletion(later, i)->time);
}
