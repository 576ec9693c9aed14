#include "source/doubt.h"

#include "core/spread.h"

static bool set_some_bounds(struct job *job)
{
	struct source *source = OWNER_OF(job, struct source, doubting);
	struct work *work = &source->node->work;
	g_autoptr(GPtrArray) items = g_ptr_array_new();

	while (work_remains(work)) {
		if (!table_step(&source->membership.items, &source->doubt_walk, items))
			return true;
		for (guint i = 0; i < items->len; i++) {
			doubt_set_bound(source, items->pdata[i]);
			item_spread(items->pdata[i]);
			work_charge(work, WORK_STEP + item_follower_count(items->pdata[i]));
		}
	}
	return false;
}

/* The job is deferred, so that the host can first close the connections that it is to reset. */
static void set_doubted(struct source *source, bool is_doubted)
{
	source->is_doubted = is_doubted;
	source->doubt_walk = (struct table_walk){0};
	job_defer(&source->node->work, &source->doubting, set_some_bounds);
}

void doubt_all(struct source *source, nanos since)
{
	if (source->is_doubted)
		return;
	source->doubted_since = since;
	set_doubted(source, true);
}

void doubt_end(struct source *source)
{
	if (source->is_doubted)
		set_doubted(source, false);
}

/* Only the caller learns of the doubt now. The item's followers do when the job reaches it. */
void doubt_refresh(struct item *item)
{
	const struct source *source = source_of(item->membership);

	if (source->is_doubted)
		doubt_set_bound(source, item);
}
