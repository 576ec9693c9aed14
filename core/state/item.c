#include "core/state/item.h"

#include "core/protocol/limits.h"

static bool has_room(const struct node *node, GError **error)
{
	if (name_index_count(node->items) >= MAX_ITEMS)
		return error_set(error, "this node has reached its limit of %d items", MAX_ITEMS);
	return true;
}

struct item *item_obtain(struct node *node, struct span name, GError **error)
{
	struct item *item = item_find(node, name);

	if (item)
		return item;
	if (!name_check(name, error) || !has_room(node, error))
		return NULL;
	item = g_malloc0(node->kind->item_size + name.length + 1);
	item->name.bytes = memcpy((char *)item + node->kind->item_size, name.bytes, name.length);
	item->name.length = name.length;
	item->node = node;
	item_set_unbounded(item, node->now);
	name_index_add(node->items, item);
	if (!node->kind->init_item(item, error)) {
		item_destroy(item);
		return NULL;
	}
	item_tidy_later(item);
	return item;
}

static void cancel_tidying(struct item *item)
{
	if (item->tidy_at)
		TAILQ_REMOVE(&item->node->to_tidy, item, to_tidy);
	item->tidy_at = 0;
}

void item_destroy(struct item *item)
{
	struct node *node = item->node;

	g_assert(!item_is_in_demand(item));
	cancel_tidying(item);
	if (node->kind->clear_item)
		node->kind->clear_item(item);
	g_free(item->policy_state);
	name_index_remove(node->items, item);
	g_free(item);
}

GPtrArray *item_list_all(const struct node *node)
{
	GPtrArray *all = g_ptr_array_sized_new(name_index_count(node->items));
	GHashTableIter items;
	gpointer item;

	g_hash_table_iter_init(&items, name_index_entries(node->items));
	while (g_hash_table_iter_next(&items, &item, NULL))
		g_ptr_array_add(all, item);
	return all;
}

void item_destroy_all(struct node *node)
{
	g_autoptr(GPtrArray) all = item_list_all(node);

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
	struct node *node = item->node;

	if (item->tidy_at)
		return;
	item->tidy_at = MAX(node->now + node->kind->linger, 1);
	TAILQ_INSERT_TAIL(&node->to_tidy, item, to_tidy);
}

nanos item_tidy_deadline(const struct node *node)
{
	return TAILQ_EMPTY(&node->to_tidy) ? NEVER : TAILQ_FIRST(&node->to_tidy)->tidy_at;
}

void item_tidy_due(struct node *node)
{
	while (item_tidy_deadline(node) <= node->now) {
		struct item *item = TAILQ_FIRST(&node->to_tidy);

		cancel_tidying(item);
		node->kind->tidy_item(item);
	}
}
