#include "source/holder.h"

#include "query/query.h"
#include "source/published.h"
#include "source/streams.h"

struct holder *holder_open(struct source *source, const struct holder_kind *kind, void *owner)
{
	struct holder *holder = g_new(struct holder, 1);

	*holder = (struct holder){.source = source,
	                          .kind = kind,
	                          .owner = owner,
	                          .serial = ++source->holds->last_serial,
	                          .mode = source->holds->first_mode};
	LIST_INSERT_HEAD(&source->holds->all, holder, among_all);
	return holder;
}

void holder_identify(struct holder *holder, uint64_t identity)
{
	holder->identity = identity;
}

/*
 * The end of a holder is timed in eighths of --stale-after. A holder that pings does so every two
 * eighths. After seven of silence it is suspect, and after eight it is closed; the last lets a
 * stalled source read the pings that wait. Its items go NaN four eighths later, which leaves time
 * to tell every reader within twice --stale-after.
 */

static nanos eighths(const struct holder *holder, int count)
{
	return holder->source->node->stale_after / 8 * count;
}

static void set_timer(struct holder *holder, nanos time)
{
	heap_set(&holder->source->holds->timers, &holder->timer,
	         (struct heap_key){time, holder->serial});
}

void holder_hear(struct holder *holder)
{
	holder->heard_at = holder->source->node->now;
	holder->is_suspect = holder->has_fallen_silent = false;
}

nanos holder_expect_pings(struct holder *holder)
{
	holder_hear(holder);
	set_timer(holder, holder->heard_at + eighths(holder, 7));
	return eighths(holder, 2);
}

void holder_close(struct holder *holder)
{
	const struct node *node = holder->source->node;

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
		set_timer(holder, node->now + (holder->has_fallen_silent ? eighths(holder, 4)
		                                                         : node->stale_after));
}

static bool holds_any(const struct holder *holder)
{
	const struct source_item *item;

	LIST_FOREACH(item, &holder->items, among_held)
		if (item->is_held)
			return true;
	return false;
}

static void check_silence(struct holder *holder)
{
	nanos now = holder->source->node->now;
	nanos suspect_at = holder->heard_at + eighths(holder, 7);

	set_timer(holder, now < suspect_at ? suspect_at : now + MAX(eighths(holder, 1), 1));
	if (holder->is_suspect && !holds_any(holder)) {
		holder_hear(holder);
	} else if (holder->is_suspect) {
		holder->has_fallen_silent = true;
		holder->kind->silent(holder->owner);
	} else {
		holder->is_suspect = now >= suspect_at;
	}
}

/* A holder that may come back keeps its items, which shows that nobody has published them since. */
static void lapse(struct holder *holder)
{
	struct source *source = holder->source;

	heap_remove(&source->holds->timers, &holder->timer);
	queries_begin_instant(source->queries);
	for (struct source_item *next, *item = LIST_FIRST(&holder->items); item; item = next) {
		next = LIST_NEXT(item, among_held);
		published_lapse(item);
		published_set_held(item, false);
		if (!holder->identity)
			hold_detach(item);
	}
	queries_end_instant(source->queries);
	if (LIST_EMPTY(&holder->items))
		holder_free(holder);
}

nanos holders_deadline(const struct source *source)
{
	return heap_lowest_rank(&source->holds->timers);
}

void holders_run_timers(struct source *source)
{
	while (holders_deadline(source) <= source->node->now) {
		struct holder *holder =
			OWNER_OF(heap_at(&source->holds->timers, 0), struct holder, timer);

		(holder->kind ? check_silence : lapse)(holder);
	}
}
