#include "source/hold.h"

#include "core/clients/account.h"
#include "source/interrupted_streams.h"
#include "source/published.h"

struct holds *holds_new(bool only_explicit)
{
	struct holds *holds = g_new0(struct holds, 1);

	holds->first_mode = only_explicit ? HOLD_NOTHING : HOLD_STREAMED;
	holds->closed = g_hash_table_new(g_int64_hash, g_int64_equal);
	return holds;
}

void holder_cancel_lapse(struct holder *holder)
{
	struct holds *holds = holder->source->holds;

	heap_remove(&holds->timers, &holder->timer);
	if (g_hash_table_lookup(holds->closed, &holder->key) == holder)
		g_hash_table_remove(holds->closed, &holder->key);
}

void holder_stop_settling(struct holder *holder)
{
	holder->source->holds->settling -= holder->is_settling;
	holder->is_settling = false;
}

void holder_free(struct holder *holder)
{
	holder_cancel_lapse(holder);
	holder_stop_settling(holder);
	job_cancel(&holder->source->node->work, &holder->pass);
	g_clear_error(&holder->refusal);
	account_unref(holder->account);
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
	g_hash_table_unref(holds->closed);
	g_free(holds);
}

static bool mode_covers(enum hold_mode mode, bool is_streamed)
{
	return mode == HOLD_ALL || (mode == HOLD_STREAMED && is_streamed);
}

bool hold_is_due(const struct source_item *item)
{
	return item->holder && mode_covers(item->holder->mode, item->streams_at == NEVER);
}

static void apply_mode(struct source_item *item)
{
	if (hold_is_due(item) != item->is_held)
		published_set_held(item, !item->is_held);
}

void hold_detach(struct source_item *item)
{
	if (item->holder->next_in_pass == item)
		item->holder->next_in_pass = LIST_NEXT(item, among_held);
	item->holder->held_count -= item->is_held;
	LIST_REMOVE(item, among_held);
	item->holder = NULL;
	item->streams_at = NEVER;
}

static void take_from_holder(struct source_item *item, const struct holder *taker)
{
	struct holder *holder = item->holder;

	hold_detach(item);
	if (!holder->kind && LIST_EMPTY(&holder->items))
		holder_free(holder);
	else if (holder->kind && holder->identity && holder != taker)
		holder->kind->unheld(holder->owner, source_item_name(item));
}

static void change_holder(struct source_item *item, struct holder *holder)
{
	if (item->holder && item->holder->kind)
		interrupted_streams_remember(item);
	if (item->holder)
		take_from_holder(item, holder);
	if (!holder)
		return;
	item->holder = holder;
	holder->held_count += item->is_held;
	LIST_INSERT_HEAD(&holder->items, item, among_held);
	interrupted_streams_recall(item);
}

bool hold_is_superseded(const struct source_item *item, const struct holder *holder)
{
	const struct holder *last = item->holder;

	if (!holder || !holder->identity || !last || last->identity != holder->identity)
		return false;
	return last->connection != holder->connection ? last->connection > holder->connection
	                                              : last->serial > holder->serial;
}

__attribute__((flatten)) void hold_take(struct source_item *item, struct holder *holder)
{
	if (item->holder != holder)
		change_holder(item, holder);
	if (item->source->node->now > item->streams_at)
		item->streams_at = NEVER;
	apply_mode(item);
}

bool hold_would_take(const struct source_item *item, const struct holder *holder)
{
	if (!holder)
		return false;
	const nanos *streams_at = &item->streams_at;

	if (item->holder != holder)
		streams_at = interrupted_streams_find(holder, item);
	return mode_covers(holder->mode, streams_at && item->source->node->now > *streams_at);
}

bool hold_would_cover(const struct holder *holder, nanos span)
{
	return mode_covers(holder->mode, span > holder->source->node->stale_after);
}

void hold_resume(struct source_item *item, struct holder *holder, nanos span, nanos age)
{
	const struct node *node = item->source->node;

	if (item->holder != holder)
		change_holder(item, holder);
	item->streams_at = span > node->stale_after ? NEVER : node->now - age + node->stale_after;
	item->is_stream_remembered = false;
	apply_mode(item);
}

void hold_end(struct source_item *item, const struct holder *deleter)
{
	interrupted_streams_forget_item(item);
	if (item->holder)
		take_from_holder(item, deleter);
}
