#include "source/state.h"

#include "core/spread.h"

void source_set_value(struct source_item *item, const struct value *value, nanos time)
{
	struct node *node = item->item.node;
	struct source *source = source_of(item->item.membership);

	if (value_same(&item->item.reading.value, value)) {
		node->stats.load.filtered += item_follower_count(&item->item);
		return;
	}
	item_set_reading(&item->item, value, ++source->sequence, time);
	if (item->item.policy_state)
		item->item.tag = source->membership.policy.tag(&item->item);
	item_spread_update(&item->item);
	item->item.tag = 0;
	if (item->planned)
		layout_observe(source->layout, item->planned, value);
}
