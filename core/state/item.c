#include "core/state/item.h"

#include "core/protocol/limits.h"

static bool has_room(const struct node *node, GError **error)
{
	if (node->stats.items >= MAX_ITEMS)
		return error_set(error, "this node has reached its limit of %d items", MAX_ITEMS);
	return true;
}

struct item *item_obtain(struct membership *membership, struct span name, GError **error)
{
	struct node *node = membership->node;
	struct item *item = item_find(membership, name);

	if (item)
		return item;
	if (!name_check(name, error) || !has_room(node, error))
		return NULL;
	item = g_malloc0(membership->kind->item_size + name.length + 1);
	item->name.bytes =
		memcpy((char *)item + membership->kind->item_size, name.bytes, name.length);
	item->name.length = name.length;
	item->node = node;
	item->membership = membership;
	item_set_unbounded(item, node->now);
	name_index_add(membership->items, item);
	node->stats.items++;
	if (!membership->kind->init_item(item, error)) {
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

void item_destroy(struct item *item)
{
	struct membership *membership = item->membership;

	g_assert(!item_is_in_demand(item));
	cancel_tidying(item);
	if (membership->kind->clear_item)
		membership->kind->clear_item(item);
	g_free(item->policy_state);
	name_index_remove(membership->items, item);
	item->node->stats.items--;
	g_free(item);
}

GPtrArray *item_list_all(const struct membership *membership)
{
	GPtrArray *all = g_ptr_array_sized_new(name_index_count(membership->items));
	GHashTableIter items;
	gpointer item;

	g_hash_table_iter_init(&items, name_index_entries(membership->items));
	while (g_hash_table_iter_next(&items, &item, NULL))
		g_ptr_array_add(all, item);
	return all;
}

void item_destroy_all(struct membership *membership)
{
	g_autoptr(GPtrArray) all = item_list_all(membership);

	for (guint i = 0; i < all->len; i++)
		item_destroy(all->pdata[i]);
}

void item_set_reading(struct item *item, const struct value *value, uint64_t sequence, nanos time)
{
	item->version += !value_same(&item->reading.value, value);
	item->reading.value = *value;
	item->reading.sequence = sequence;
	item->reading.time = time;
	item->possible = interval_possible(value, item->bound);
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
	return TAILQ_EMPTY(&membership->to_tidy) ? NEVER
	                                         : TAILQ_FIRST(&membership->to_tidy)->tidy_at;
}

void item_tidy_due(struct membership *membership)
{
	while (item_tidy_deadline(membership) <= membership->node->now) {
		struct item *item = TAILQ_FIRST(&membership->to_tidy);

		cancel_tidying(item);
		membership->kind->tidy_item(item);
	}
}
