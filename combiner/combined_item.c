#include "combiner/combined_item.h"

#include "core/spread.h"

/* The old parts are let go only once the new are followed, so that those in common stay. */
bool combined_item_restart(struct combined_item *item, struct combinations *all,
                           struct split *split, GError **error)
{
	struct combination *old = item->combination;

	item->combination = split ? combination_new(all, &item->item, split, error) : NULL;
	g_clear_pointer(&old, combination_free);
	item_set_unbounded(&item->item, item->item.node->now);
	item_spread(&item->item);
	if (item->combination)
		combination_set_need(item->combination, item->need);
	return item->combination;
}
