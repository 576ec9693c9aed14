#include "source/standby/transfer.h"

#include "query/history.h"
#include "source/deletions.h"

struct transfer {
	struct source *source;
	struct table_walk walk;
	GPtrArray *histories; /* their keys; NULL until all the items have been written */
	guint histories_written;
};

struct transfer *transfer_new(struct source *source)
{
	return g_memdup2(&(struct transfer){.source = source}, sizeof(struct transfer));
}

void transfer_free(struct transfer *transfer)
{
	g_clear_pointer(&transfer->histories, g_ptr_array_unref);
	g_free(transfer);
}

bool transfer_has_written_items(const struct transfer *transfer)
{
	return transfer->histories;
}

static void write_deletion(void *slice, struct span name, nanos time)
{
	log_deletion(slice, name, time);
}

static enum log_cue write_items(struct transfer *transfer, struct log *slice)
{
	struct source *source = transfer->source;
	g_autoptr(GPtrArray) items = g_ptr_array_new();

	if (!table_step(&source->items, &transfer->walk, items)) {
		deletions_each(source->deletions, write_deletion, slice);
		transfer->histories = history_keys(source->queries);
		return CUE_ITEMS_SENT;
	}
	for (guint i = 0; i < items->len; i++) {
		const struct source_item *item = items->pdata[i];
		struct reading reading = source_item_reading(item);

		if (item->is_published)
			log_state(slice, item, &reading);
	}
	work_charge(&source->node->work, (size_t)items->len * WORK_STEP);
	return CUE_NONE;
}

/* A history is written whole, as its samples must be those of one moment. */
static enum log_cue write_history(struct transfer *transfer, struct log *slice)
{
	if (transfer->histories_written == transfer->histories->len)
		return CUE_CAUGHT_UP;
	const char *key = transfer->histories->pdata[transfer->histories_written++];

	queries_finish(transfer->source->queries);
	g_autofree char *saved = history_save(transfer->source->queries, key);

	log_history(slice, key, saved);
	work_charge(&transfer->source->node->work, WORK_STEP + log_segment(slice).length / 8);
	return CUE_NONE;
}

enum log_cue transfer_write_slice(struct transfer *transfer, struct log *slice)
{
	return (transfer->histories ? write_history : write_items)(transfer, slice);
}
