#include "source/voiding.h"

#include "source/directory.h"
#include "source/published.h"
#include "source/state.h"

struct voiding {
	struct source *source;
	const struct holder *holder;
	GArray *writes; /* of NaN; NULL until there is one */
};

static void void_if_old(struct voiding *voiding, const struct source_item *item, nanos time)
{
	if (!item || !item->is_published || source_item_kind(item) == VALUE_NAN ||
	    item->published_at >= time || item->holder == voiding->holder ||
	    !source_owns(voiding->source, source_item_name(item), NULL))
		return;
	struct write write = {.name = source_item_name(item), .value = value_nan};

	if (!voiding->writes)
		voiding->writes = g_array_new(FALSE, FALSE, sizeof(write));
	g_array_append_val(voiding->writes, write);
}

static void void_by_prefix(struct voiding *voiding, struct span prefix, nanos time)
{
	g_autoptr(GPtrArray) items = g_ptr_array_new();

	catalog_list(directory_catalog(voiding->source->directory), prefix, items);
	work_charge(&voiding->source->node->work, items->len * WORK_LOOK);
	for (guint i = 0; i < items->len; i++)
		if (!((const struct source_item *)items->pdata[i])->is_held)
			void_if_old(voiding, items->pdata[i], time);
}

static bool write_in_batches(struct source *source, GArray *writes, GError **error)
{
	for (size_t done = 0; done < writes->len; done += MAX_BATCH_ITEMS)
		if (source_write(source, NULL, &g_array_index(writes, struct write, done),
		                 MIN(writes->len - done, MAX_BATCH_ITEMS), error) == WRITES_REFUSED)
			return false;
	return true;
}

bool source_void(struct source *source, const struct holder *holder, const struct write *writes,
                 size_t count, GError **error)
{
	struct voiding voiding = {source, holder, NULL};

	for (const struct write *write = writes; write < writes + count; write++) {
		struct span name = write->name;

		if (name.length > 0 && name.bytes[name.length - 1] == PATTERN_GAP)
			void_by_prefix(&voiding, (struct span){name.bytes, name.length - 1},
			               write->own_time);
		else
			void_if_old(&voiding, source_item_find(source, name), write->own_time);
	}
	g_autoptr(GArray) nans = voiding.writes;

	return !nans || write_in_batches(source, nans, error);
}
