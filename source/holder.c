#include "source/holder.h"

#include "source/published.h"
#include "source/streams.h"

struct holder *holder_open(struct source *source, const struct holder_kind *kind, void *owner)
{
	struct holder *holder = g_new(struct holder, 1);

	*holder = (struct holder){.source = source,
	                          .kind = kind,
	                          .owner = owner,
	                          .opened_at = NEVER,
	                          .serial = ++source->holds->last_serial,
	                          .mode = source->holds->first_mode};
	LIST_INSERT_HEAD(&source->holds->all, holder, among_all);
	return holder;
}

struct holder *holder_reopen(struct source *source, uint64_t key, nanos opened_at,
                             const struct holder_kind *kind, void *owner)
{
	struct holder *holder = g_hash_table_lookup(source->holds->closed, &key);

	if (holder)
		holder_cancel_lapse(holder);
	else
		holder = holder_open(source, kind, owner);
	holder->kind = kind;
	holder->owner = owner;
	holder->key = key;
	holder->opened_at = opened_at;
	return holder;
}

void holder_identify(struct holder *holder, uint64_t identity, uint64_t connection)
{
	holder->identity = identity;
	holder->connection = connection;
}

/* After a silence, a quarter of the time is left to tell every reader within twice --stale-after.
 */
static void schedule_lapse(struct holder *holder, nanos heard_at)
{
	struct holds *holds = holder->source->holds;
	const struct node *node = holder->source->node;
	nanos silence = node->now - MIN(heard_at, node->now);
	nanos wait = CLAMP(node->stale_after / 2 * 3 - silence, 0, node->stale_after);

	heap_set(&holds->timers, &holder->timer,
	         (struct heap_key){node->now + wait, holder->serial});
	if (holder->key)
		g_hash_table_replace(holds->closed, &holder->key, holder);
}

void holder_close_silent(struct holder *holder, nanos heard_at)
{
	holder->kind = NULL;
	streams_forget_holder(holder);
	for (struct source_item *next, *item = LIST_FIRST(&holder->items); item; item = next) {
		next = LIST_NEXT(item, among_held);
		if (!item->is_held)
			hold_detach(item);
	}
	if (LIST_EMPTY(&holder->items))
		holder_free(holder);
	else
		schedule_lapse(holder, heard_at);
}

void holder_close(struct holder *holder)
{
	holder_close_silent(holder, NEVER);
}

bool holder_holds_any(const struct holder *holder)
{
	const struct source_item *item;

	LIST_FOREACH(item, &holder->items, among_held)
		if (item->is_held)
			return true;
	return false;
}

/* A holder that may come back keeps its items, which shows that nobody has published them since. */
static void lapse(struct holder *holder)
{
	struct source *source = holder->source;

	holder_cancel_lapse(holder);
	source_begin_instant(source);
	for (struct source_item *next, *item = LIST_FIRST(&holder->items); item; item = next) {
		next = LIST_NEXT(item, among_held);
		published_lapse(item);
		published_set_held(item, false);
		if (!holder->identity)
			hold_detach(item);
	}
	source_end_instant(source);
	if (LIST_EMPTY(&holder->items))
		holder_free(holder);
}

nanos holders_deadline(const struct source *source)
{
	return heap_lowest_rank(&source->holds->timers);
}

void holders_run_timers(struct source *source)
{
	while (holders_deadline(source) <= source->node->now)
		lapse(OWNER_OF(heap_at(&source->holds->timers, 0), struct holder, timer));
}
