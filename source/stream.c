#include "source/stream.h"

#include "core/spread.h"
#include "core/value/sample_stream.h"

void stream_take(void *context, void *owner, const struct value *value, bool is_sample)
{
	struct source *source = context;
	struct followed_item *followed = source_item_followed(owner);
	struct item *item = &followed->item;
	uint64_t latest = item->reading.sequence;

	/* Samples were missed while the item did not exist, so its first reading follows none. */
	if (item->reading.value.kind == VALUE_ABSENT)
		latest = stream_next(source->sequence, false);
	item_set_reading(item, value, stream_next(latest, is_sample), source->node->since_1970);
	source->sequence = MAX(source->sequence, item->reading.sequence);
	item_spread_update(item);
	if (followed->planned)
		layout_observe(source->layout, followed->planned, value);
}
