#include "core/state/item.h"

#include "base/short_span.h"
#include "common/span_table.h"
#include "core/protocol/limits.h"
#include "core/state/replay.h"
#include "core/value/sample_stream.h"
#include "core/value/tuple.h"

static bool is_named(const void *item, const void *name)
{
	return short_span_equals(((const struct item *)item)->name, *(const struct span *)name);
}

__attribute__((flatten)) struct item *item_find(const struct membership *membership,
                                                struct span name)
{
	return table_find(&membership->items, span_hash(name), is_named, &name);
}

bool item_admit(struct node *node, struct span name, GError **error)
{
	if (!name_check(name, error))
		return false;
	if (node->stats.items >= MAX_ITEMS)
		return error_set(error, "this node has reached its limit of %d items", MAX_ITEMS);
	node->stats.items++;
	return true;
}

struct item *item_allocate(struct membership *membership, struct span name)
{
	struct item *item = span_table_entry_new(membership->kind->item_size, name);

	item->node = membership->node;
	item->membership = membership;
	item->replay = name_is_stream(name) ? replay_new() : NULL;
	item_set_unbounded(item, item->node->now);
	table_add(&membership->items, span_hash(name), item);
	return item;
}

struct item *item_obtain(struct membership *membership, struct span name, GError **error)
{
	struct item *item = item_find(membership, name);

	if (item)
		return item;
	if (membership->kind->make_item)
		return membership->kind->make_item(membership, name, error);
	if (!item_admit(membership->node, name, error))
		return NULL;
	item = item_allocate(membership, name);
	if (membership->kind->init_item && !membership->kind->init_item(item, error)) {
		item_destroy(item);
		return NULL;
	}
	item_tidy_later(item);
	return item;
}

static void cancel_tidying(struct item *item)
{
	if (item->tidy_at)
		TAILQ_REMOVE(&item->membership->to_tidy, item, to_tidy);
	item->tidy_at = 0;
}

void item_deallocate(struct item *item)
{
	struct membership *membership = item->membership;

	g_assert(!item_is_in_demand(item));
	cancel_tidying(item);
	if (membership->kind->clear_item)
		membership->kind->clear_item(item);
	g_clear_pointer(&item->replay, replay_free);
	value_clear(&item->reading.value);
	g_free(item->tagging_state);
	table_remove(&membership->items, span_hash(item->name), item);
	g_free(item);
}

void item_destroy(struct item *item)
{
	item->node->stats.items--;
	item_deallocate(item);
}

bool item_visit_some(const struct membership *membership, struct table_walk *walk,
                     item_visitor *visit, void *context)
{
	if (membership->kind->visit_some)
		return membership->kind->visit_some(membership, walk, visit, context);
	g_autoptr(GPtrArray) some = g_ptr_array_new();

	if (!table_step(&membership->items, walk, some))
		return false;
	for (guint i = 0; i < some->len; i++) {
		struct item *item = some->pdata[i];

		item_refresh(item);
		if (item->reading.value.kind != VALUE_ABSENT)
			visit(context, item->name, &item->reading, item->bound != UNBOUNDED);
	}
	work_charge(&membership->node->work, some->len * WORK_LOOK);
	return true;
}

void item_destroy_all(struct membership *membership)
{
	g_autoptr(GPtrArray) some = g_ptr_array_new();

	for (struct table_walk walk = {0}; table_step(&membership->items, &walk, some);)
		for (guint i = 0; i < some->len; i++)
			item_deallocate(some->pdata[i]);
}

G_GNUC_NO_INLINE static void set_any_reading(struct item *item, const struct value *value)
{
	item->version += !value_same(&item->reading.value, value);
	item->possible = interval_possible(value, item->bound);
	value_assign(&item->reading.value, value);
	if (item->replay && value->kind != VALUE_TUPLE)
		replay_add(item->replay, &item->reading, item->node->now,
		           item->node->now + item->node->stale_after / 2);
}

/* Nearly every change is from one exact number to another, and that needs no further call. */
void item_set_reading(struct item *item, const struct value *value, uint64_t sequence, nanos time)
{
	struct value *own = &item->reading.value;

	item->reading.sequence = sequence;
	item->reading.time = time;
	if (G_UNLIKELY(own->kind != VALUE_EXACT || value->kind != VALUE_EXACT || item->replay)) {
		set_any_reading(item, value);
		return;
	}
	item->version += own->amount != value->amount;
	item->possible = interval_possible(value, item->bound);
	*own = *value;
}

void item_set_bound(struct item *item, fixed bound)
{
	if (bound < item->bound)
		item->tightened_at = item->node->now;
	item->bound = bound;
	item->possible = interval_possible(&item->reading.value, bound);
}

void item_set_unbounded(struct item *item, nanos since)
{
	if (item->bound != UNBOUNDED || since < item->unbounded_since)
		item->unbounded_since = since;
	item_set_bound(item, UNBOUNDED);
}

void item_tidy_later(struct item *item)
{
	struct membership *membership = item->membership;

	if (item->tidy_at)
		return;
	item->tidy_at = MAX(item->node->now + membership->kind->linger, 1);
	TAILQ_INSERT_TAIL(&membership->to_tidy, item, to_tidy);
}

nanos item_tidy_deadline(const struct membership *membership)
{
	const struct item *first = TAILQ_FIRST(&membership->to_tidy);

	return first && !job_is_waiting(&membership->tidying) ? first->tidy_at : NEVER;
}

struct item *item_take_untidy(struct membership *membership)
{
	struct item *item = TAILQ_FIRST(&membership->to_tidy);

	if (!item || item->tidy_at > membership->node->now)
		return NULL;
	cancel_tidying(item);
	return item;
}
