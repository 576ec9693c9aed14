#include "source/ownership.h"

#include "source/hold.h"
#include "source/journal/hooks.h"
#include "source/published.h"

void source_remove_item(struct source_item *item)
{
	hold_end(item, NULL);
	published_remove(item);
	if (item->source->journal)
		journal_finalize(item);
}

void source_forget(struct source_item *item)
{
	source_note_deletion(item->source, source_item_name(item), item->published_at);
	source_remove_item(item);
}

void source_doubt_ownership(struct source *source)
{
	source->may_have_lost_items = true;
	job_cancel(&source->node->work, &source->dropping);
}

static bool drop_some(struct job *job)
{
	struct source *source = OWNER_OF(job, struct source, dropping);
	struct work *work = &source->node->work;
	g_autoptr(GPtrArray) some = g_ptr_array_new();

	/* A replica's leader does this for it. */
	if (source->is_passive)
		return true;
	while (table_step(&source->items, &source->drop_walk, some)) {
		for (guint i = 0; i < some->len; i++) {
			struct source_item *item = some->pdata[i];

			work_charge(work, WORK_LOOK);
			if (item->is_published &&
			    !source_owns(source, source_item_name(item), NULL)) {
				source_forget(item);
				source->dropped++;
				work_charge(work, WORK_STEP);
			}
		}
		if (!work_remains(work))
			return false;
	}
	if (source->dropped > 0)
		node_log(source->node, "deleted %zu item%s that this source no longer owns",
		         source->dropped, source->dropped == 1 ? "" : "s");
	source->dropped = 0;
	source->may_have_lost_items = false;
	return true;
}

void source_drop_lost_items(struct source *source, bool owns_all)
{
	source->drop_walk = (struct table_walk){0};
	source->may_have_lost_items = !owns_all;
	if (!owns_all)
		job_defer(&source->node->work, &source->dropping, drop_some);
}
