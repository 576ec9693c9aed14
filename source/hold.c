#include "source/hold.h"

#include "query/query.h"
#include "source/journal/hooks.h"
#include "source/published.h"

/* Past this many, a stream that another publisher interrupts is timed from its start again. */
enum { MAX_INTERRUPTED_STREAMS = 1000000 };

struct holds {
	enum hold_mode first_mode;
	uint64_t last_serial;
	LIST_HEAD(, holder) all;
	LIST_HEAD(, holder) interrupted;
	size_t interrupted_streams;
	struct heap timers;
};

struct holds *holds_new(bool only_explicit)
{
	struct holds *holds = g_new0(struct holds, 1);

	holds->first_mode = only_explicit ? HOLD_NOTHING : HOLD_STREAMED;
	return holds;
}

static void holder_free(struct holder *holder)
{
	heap_remove(&holder->source->holds->timers, &holder->timer);
	LIST_REMOVE(holder, among_all);
	g_free(holder);
}

void holds_free(struct holds *holds)
{
	for (struct holder *next, *holder = LIST_FIRST(&holds->all); holder; holder = next) {
		next = LIST_NEXT(holder, among_all);
		g_assert(!holder->kind);
		holder_free(holder);
	}
	heap_clear(&holds->timers);
	g_free(holds);
}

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
 * Streams. An item records only its latest publisher's stream. When another publisher takes the
 * item, the holder keeps that record itself, so that two who take turns are both seen to stream.
 */

static void remember_stream(struct source_item *item)
{
	struct holder *holder = item->holder;
	struct holds *holds = holder->source->holds;
	nanos streams_at = item->streams_at == NEVER ? 0 : item->streams_at;

	if (item->is_stream_remembered || holds->interrupted_streams == MAX_INTERRUPTED_STREAMS)
		return;
	if (!holder->streams) {
		holder->streams = g_hash_table_new_full(NULL, NULL, NULL, g_free);
		LIST_INSERT_HEAD(&holds->interrupted, holder, among_interrupted);
	}
	holds->interrupted_streams += (size_t)g_hash_table_insert(
		holder->streams, item, g_memdup2(&streams_at, sizeof(nanos)));
	item->was_interrupted = true;
}

static void recall_stream(struct source_item *item)
{
	const struct node *node = item->item.node;
	GHashTable *streams = item->holder->streams;
	const nanos *streams_at = streams ? g_hash_table_lookup(streams, item) : NULL;

	item->is_stream_remembered = streams_at;
	item->streams_at = streams_at ? *streams_at : node->now + node->stale_after;
}

static void forget_streams_of_holder(struct holder *holder)
{
	if (!holder->streams)
		return;
	holder->source->holds->interrupted_streams -= g_hash_table_size(holder->streams);
	LIST_REMOVE(holder, among_interrupted);
	g_clear_pointer(&holder->streams, g_hash_table_unref);
}

static void forget_streams_of_item(struct source_item *item)
{
	struct holds *holds = source_of(item->item.node)->holds;
	struct holder *holder;

	if (!item->was_interrupted)
		return;
	item->was_interrupted = false;
	LIST_FOREACH(holder, &holds->interrupted, among_interrupted)
		holds->interrupted_streams -= (size_t)g_hash_table_remove(holder->streams, item);
}

/* Items and their holders. */

static bool mode_covers(enum hold_mode mode, bool is_streamed)
{
	return mode == HOLD_ALL || (mode == HOLD_STREAMED && is_streamed);
}

static void apply_mode(struct source_item *item)
{
	bool is_held = item->holder && mode_covers(item->holder->mode, item->streams_at == NEVER);

	if (is_held != item->is_held)
		published_set_held(item, is_held);
}

static void detach(struct source_item *item)
{
	LIST_REMOVE(item, among_held);
	item->holder = NULL;
	item->streams_at = NEVER;
}

static void take_from_holder(struct source_item *item, const struct holder *taker)
{
	struct holder *holder = item->holder;

	detach(item);
	if (!holder->kind && LIST_EMPTY(&holder->items))
		holder_free(holder);
	else if (holder->kind && holder->identity && holder != taker)
		holder->kind->unheld(holder->owner, item->item.name);
}

static void change_holder(struct source_item *item, struct holder *holder)
{
	if (item->holder && item->holder->kind)
		remember_stream(item);
	if (item->holder)
		take_from_holder(item, holder);
	if (!holder)
		return;
	item->holder = holder;
	LIST_INSERT_HEAD(&holder->items, item, among_held);
	recall_stream(item);
}

bool hold_is_superseded(const struct source_item *item, const struct holder *holder)
{
	return holder && holder->identity && item->holder &&
	       item->holder->identity == holder->identity && item->holder->serial > holder->serial;
}

__attribute__((flatten)) void hold_take(struct source_item *item, struct holder *holder)
{
	if (item->holder != holder)
		change_holder(item, holder);
	if (item->item.node->now > item->streams_at)
		item->streams_at = NEVER;
	apply_mode(item);
}

bool hold_would_take(const struct source_item *item, const struct holder *holder)
{
	if (!holder)
		return false;
	const nanos *streams_at = &item->streams_at;

	if (item->holder != holder)
		streams_at = holder->streams ? g_hash_table_lookup(holder->streams, item) : NULL;
	return mode_covers(holder->mode, streams_at && item->item.node->now > *streams_at);
}

bool hold_would_cover(const struct holder *holder, nanos span)
{
	return mode_covers(holder->mode, span > holder->source->node.stale_after);
}

void hold_resume(struct source_item *item, struct holder *holder, nanos span, nanos age)
{
	const struct node *node = item->item.node;

	if (item->holder != holder)
		change_holder(item, holder);
	item->streams_at = span > node->stale_after ? NEVER : node->now - age + node->stale_after;
	item->is_stream_remembered = false;
	apply_mode(item);
}

void hold_end(struct source_item *item, const struct holder *deleter)
{
	forget_streams_of_item(item);
	if (item->holder)
		take_from_holder(item, deleter);
}

/* The store must first let go of the values of the items that are to be held. */
static bool admit_mode(const struct holder *holder, enum hold_mode mode, GError **error)
{
	struct source_item *item;
	bool is_admitted = true;

	LIST_FOREACH(item, &holder->items, among_held)
		if (mode_covers(mode, item->streams_at == NEVER))
			is_admitted &= journal_admit_hold(item, is_admitted ? error : NULL);
	return is_admitted;
}

bool holder_set_mode(struct holder *holder, enum hold_mode mode, GError **error)
{
	struct source_item *item;

	if (holder->mode == mode)
		return true;
	if (holder->source->journal && !admit_mode(holder, mode, error))
		return false;
	holder->mode = mode;
	LIST_FOREACH(item, &holder->items, among_held)
		apply_mode(item);
	return true;
}

/*
 * The end of a holder is timed in eighths of --stale-after. A holder that pings does so every two
 * eighths. After seven of silence it is suspect, and after eight it is closed; the last lets a
 * stalled source read the pings that wait. Its items go NaN four eighths later, which leaves time
 * to tell every reader within twice --stale-after.
 */

static nanos eighths(const struct holder *holder, int count)
{
	return holder->source->node.stale_after / 8 * count;
}

static void set_timer(struct holder *holder, nanos time)
{
	heap_set(&holder->source->holds->timers, &holder->timer,
	         (struct heap_key){time, holder->serial});
}

void holder_hear(struct holder *holder)
{
	holder->heard_at = holder->source->node.now;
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
	const struct node *node = &holder->source->node;

	holder->kind = NULL;
	forget_streams_of_holder(holder);
	for (struct source_item *next, *item = LIST_FIRST(&holder->items); item; item = next) {
		next = LIST_NEXT(item, among_held);
		if (!item->is_held)
			detach(item);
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
	nanos now = holder->source->node.now;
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
			detach(item);
	}
	queries_end_instant(source->queries);
	if (LIST_EMPTY(&holder->items))
		holder_free(holder);
}

nanos holds_deadline(const struct holds *holds)
{
	return heap_lowest_rank(&holds->timers);
}

void holds_run_timers(struct source *source)
{
	while (holds_deadline(source->holds) <= source->node.now) {
		struct holder *holder =
			OWNER_OF(heap_at(&source->holds->timers, 0), struct holder, timer);

		(holder->kind ? check_silence : lapse)(holder);
	}
}
