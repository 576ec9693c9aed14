#include "core/item.h"

#include "core/clients/subscription.h"
#include "core/forwarding/dependent.h"
#include "core/forwarding/feed.h"
#include "core/limits.h"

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
	item = g_malloc0(node->role->item_size + name.length + 1);
	item->name.bytes = memcpy((char *)item + node->role->item_size, name.bytes, name.length);
	item->name.length = name.length;
	item->node = node;
	item_set_unbounded(item, node->now);
	name_index_add(node->items, item);
	if (!node->role->init_item(item, error)) {
		item_destroy(item);
		return NULL;
	}
	item_review_later(item);
	return item;
}

static void cancel_review(struct item *item)
{
	if (item->review_at)
		TAILQ_REMOVE(&item->node->to_review, item, to_review);
	item->review_at = 0;
}

void item_destroy(struct item *item)
{
	struct node *node = item->node;

	g_assert(!item_is_in_demand(item));
	cancel_review(item);
	node->role->clear_item(item);
	node->delivery.reading = NULL;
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
	item->node->delivery.reading = NULL;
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

void item_spread(struct item *item, fixed tag)
{
	if (item->feeds) {
		for (guint i = 0; i < item->feeds->len; i++)
			feed_review(item->feeds->pdata[i], tag);
		dependents_send_paced(item->node);
	}
	audience_review(&item->audience, &item->possible);
}

__attribute__((flatten)) void item_spread_update(struct item *item, fixed tag)
{
	struct node_stats *stats = &item->node->stats;
	uint64_t sent_before = stats->load.deliveries + stats->load.updates_out;

	stats->checks += item_feed_count(item);
	stats->replaced += item->waiting;
	item_spread(item, tag);
	uint64_t served =
		stats->load.deliveries + stats->load.updates_out - sent_before + item->waiting;

	stats->load.filtered += item_follower_count(item) - MIN(served, item_follower_count(item));
}

void item_review_later(struct item *item)
{
	struct node *node = item->node;

	if (item->review_at)
		return;
	item->review_at = MAX(node->now + node->role->linger, 1);
	TAILQ_INSERT_TAIL(&node->to_review, item, to_review);
}

nanos item_review_deadline(const struct node *node)
{
	return TAILQ_EMPTY(&node->to_review) ? NEVER : TAILQ_FIRST(&node->to_review)->review_at;
}

void item_run_reviews(struct node *node)
{
	while (item_review_deadline(node) <= node->now) {
		struct item *item = TAILQ_FIRST(&node->to_review);

		cancel_review(item);
		node->role->review_item(item);
	}
}
